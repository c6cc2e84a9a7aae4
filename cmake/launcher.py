#!python
"""The `vecberg` of a self-contained wheel: it becomes the command that lies in the package."""

import os
import signal
import sys
from importlib.machinery import PathFinder

# Python ignores these, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)

(package,) = PathFinder.find_spec("vecberg").submodule_search_locations
os.execv(os.path.join(package, "_command"), sys.argv)
