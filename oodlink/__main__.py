"""`python -m oodlink`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # `-m` puts the working folder first, where a user's tasks.py or flows/ would shadow ours.
    if not sys.flags.safe_path and Path(sys.path[0]) == Path.cwd():
        del sys.path[0]

    from oodlink.cli.main import main

    main()
