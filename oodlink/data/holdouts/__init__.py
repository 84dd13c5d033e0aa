"""What is hidden from a model, to train it, to calibrate it and to test it."""
