#!/bin/sh
# `rea-env conformance` on another's server: a toy made with the agentenv framework's SDK, which needs mcp 1.x.
set -eu
environment=.cache/foreign-server
[ -d "$environment" ] || .venv/bin/python -m venv "$environment"
"$environment/bin/pip" install --quiet --disable-pip-version-check \
    'agentenv-framework-protocol==0.1.379' 'mcp>=1.25,<2' 'uvicorn>=0.30,<1'
TOY_PYTHON=$environment/bin/python .venv/bin/pytest -q tests/conformance/check_foreign_server.py
