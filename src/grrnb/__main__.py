"""`python -m grrnb` is the grrnb command."""

import sys

from grrnb.cli import main

if __name__ == "__main__":
    sys.exit(main())
