"""The checks of `oodlink doctor`. They import a library only as they run: it may be broken."""
