"""Other projects' parsers that a small file can crash or bloat, each run in a child process.

The child imports these modules, so they import nothing heavy but their own parser.
"""
