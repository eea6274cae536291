#!/usr/bin/env python3
"""Times Runnel through its other front ends. See docs/performance.md."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV_PYTHON = str(ROOT / ".deps/python/bin/python")
SUITES = {
    "survey": [VENV_PYTHON, "benchmarks/scripts/front_ends.py"],  # the sweep, in every front end
    "calls": [VENV_PYTHON, "benchmarks/scripts/calls.py"],  # the overhead of a Python call
    "formats": ["/usr/bin/python3", "benchmarks/scripts/formats.py"],  # large files
    "browser": ["node", "web/scripts/bench.mjs"],  # frames in Chromium
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suite", choices=SUITES)
parser.add_argument("filter", nargs="*")
arguments = parser.parse_args()
environment = os.environ | {
    "PATH": f"{ROOT}/build:{ROOT}/.deps/node/bin:{os.environ['PATH']}",
    "PYTHONPATH": f"{ROOT}/build/python:{ROOT}/tests/io/consumers",
}
sys.exit(subprocess.call(SUITES[arguments.suite] + arguments.filter, cwd=ROOT, env=environment))
