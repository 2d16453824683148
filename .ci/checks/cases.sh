#!/bin/sh
# Small captures after public bug reports, each served over a socket and held to its right answers.
set -eu
.venv/bin/python "$RECORDINGS/tools/run_cases.py" .venv/bin/rea-env "$RECORDINGS/cases/index.json"
