"""`python -m pyir` is `pyir-opt`."""

import sys

from pyir.opt import main

if __name__ == "__main__":
    sys.exit(main())
