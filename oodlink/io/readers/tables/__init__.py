"""From rows of text to two columns of names, for every format that is a table."""
