"""Importing this registers the canonicalization patterns of the shipped dialects, in order."""

import pyir.dialects._cf_patterns
import pyir.dialects._func_patterns
import pyir.dialects.arith._patterns
import pyir.dialects.memref._patterns
import pyir.dialects.scf._branch_patterns
import pyir.dialects.scf._loop_patterns  # noqa: F401
