"""Show the time of each line of the pass and its kernel: `python profile_pass.py FILE`.

Build with TRACE=1 first. Python 3.12 cannot trace Cython, so use 3.11, or 3.13 or later.
"""

import sys

from line_profiler import LineProfiler
from sink_kernel import find_distant_ops
from sink_to_user import SinkToUser

import pyir

module = pyir.parse_file(sys.argv[1])
profiler = LineProfiler(SinkToUser.run_on_regions.__wrapped__, find_distant_ops)
with profiler:
    SinkToUser().run(module)
profiler.print_stats(stripzeros=True)
