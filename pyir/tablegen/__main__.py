"""`python -m pyir.tablegen` is `pyir-tblgen`."""

import sys

from pyir.tablegen import main

if __name__ == "__main__":
    sys.exit(main())
