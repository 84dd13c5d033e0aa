"""The checks of `oodlink doctor`. Each imports a library only when it runs, as that may fail."""
