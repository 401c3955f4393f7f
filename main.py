"""Run Ledgelab from a checkout. The installed `ledgelab` command is the same."""

import sys

from sandbox.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
