"""Saving and loading graphs and splits, as folders with a versioned manifest and no pickles."""
