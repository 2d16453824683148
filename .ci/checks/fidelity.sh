#!/usr/bin/env bash
# The outside scorer, over a real socket: neither an application's figures nor their mean may fall below tests/corpus/floors.json.
set -euo pipefail
.venv/bin/python "$RECORDINGS/tools/fidelity.py" --command .venv/bin/rea-env "$RECORDINGS"/corpus/*/ |
  .venv/bin/python -m tests.learn.check_floors
