"""Print a Python file as optimised MLIR."""

import argparse
import tokenize

from minipy import lower, optimise, translate

parser = argparse.ArgumentParser(prog="minipy", description=__doc__)
parser.add_argument("file")
path = parser.parse_args().file
with tokenize.open(path) as file:
    module = translate(file.read(), path)
optimise(module)
lower(module)
print(module, end="")
