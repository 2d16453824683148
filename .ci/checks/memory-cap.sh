#!/bin/sh
# Under a 1 GiB address-space cap, oversized input is refused or held, and the server goes on answering.
# Episodes stay within twice --max-state-bytes.
set -eu
.venv/bin/pytest -q tests/conformance/check_memory_cap.py tests/transports/check_fairness.py
