#!/bin/sh
# Every statement and branch of the protocol core is reached by its own tests, which open no socket.
set -eu
export COVERAGE_FILE=.cache/coverage-protocol
mkdir -p .cache
.venv/bin/coverage run --branch --include='src/rea_env/protocol/*' -m pytest -q tests/protocol
.venv/bin/coverage report --show-missing --skip-covered --fail-under=100
