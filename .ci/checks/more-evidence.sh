#!/usr/bin/env bash
# With an application's probes as further recordings, none of its tools may become worse.
set -euo pipefail
.venv/bin/python -m tests.observe.check_more_evidence "$RECORDINGS"/corpus/*/
