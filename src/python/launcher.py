#!/usr/bin/env python3
"""The wheel's `cuimg` command: becomes the program in the package.

A wheel cannot install that as a script, since the way from there to its libraries varies. Importing
`signal` or `importlib` would take longer than the program does for a small file.
"""

import _signal  # type: ignore[import-not-found]
import os
import sys

# Python ignores this signal, and the program would inherit that.
_signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
for directory in sys.path:
    program = os.path.join(directory, "cuimg", "bin", "cuimg")
    if os.path.isfile(program):
        os.execv(program, sys.argv)
sys.exit("cuimg: the Python package is not installed")
