"""Stored formats. Each is a folder with a versioned manifest, and none holds code."""
