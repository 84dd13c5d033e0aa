"""The reader of each file format, one to a module. `registry.FORMATS` lists them."""
