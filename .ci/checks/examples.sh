#!/usr/bin/env bash
# The example folders pass their own check, and the outside scorer finds them as exact and as trustworthy as the manual says.
set -euo pipefail
for application in label-studio wordpress; do
  .venv/bin/rea-env check "examples/$application"
done
.venv/bin/python "$RECORDINGS/tools/fidelity.py" --command .venv/bin/rea-env --serve 'examples/{app}' \
  "$RECORDINGS"/corpus/{label-studio,wordpress} |
  awk '{ print } $(NF - 10) + 0 < 99 || $NF + 0 < 100 { failed = 1 } END { exit failed || NR != 3 }'
