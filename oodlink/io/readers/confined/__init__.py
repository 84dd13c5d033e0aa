"""Runs third-party parsers in a child process, since a small file can crash them or fill memory.

The child imports these modules, so they import nothing heavy but their own parser.
"""
