"""One file per file format. `registry.FORMATS` lists them."""
