#!/usr/bin/env python3
"""The wheel's `cuimg` command: becomes the program in the package, without importing that."""

import importlib.util
import os
import signal
import sys

package = importlib.util.find_spec("cuimg")
if package is None or package.origin is None:
    sys.exit("cuimg: the Python package is not installed")
# Python ignores this signal, and the program would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "bin", "cuimg"), sys.argv)
