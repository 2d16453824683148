#!/usr/bin/env bash
# The outside scorer, over a real socket: no application's figures may fall below tests/corpus/floors.json.
set -euo pipefail
.venv/bin/python "$RECORDINGS/tools/fidelity.py" --command .venv/bin/rea-env "$RECORDINGS"/corpus/*/ |
  .venv/bin/python tests/learn/check_floors.py
