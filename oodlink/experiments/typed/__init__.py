"""The experiments `directed` and `typed`: public graphs with direction, signs and relations."""
