"""The command line: parsing and printing. Commands import what they need when they run, so that
`--help` loads neither torch nor Prefect."""
