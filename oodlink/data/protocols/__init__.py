"""How each kind of data is split into training, validation and test pairs."""
