#!/bin/sh
# The official MCP conformance scenarios that suit arbitrary tools, in both eras, and the SDK's own types.
set -eu
home=.cache/mcp-conformance
mkdir -p "$home"
# The suite needs Node 22.
if ! node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null; then
    [ -x "$home/node/bin/node" ] || micromamba create --quiet --yes --prefix "$PWD/$home/node" -c conda-forge 'nodejs=22'
    PATH=$PWD/$home/node/bin:$PATH
fi
npm install --silent --no-audit --no-fund --no-package-lock --prefix "$home" \
    @modelcontextprotocol/conformance@0.2.0-alpha.12
MCP_CONFORMANCE=$PWD/$home/node_modules/.bin/conformance \
    .venv/bin/pytest -q tests/conformance/check_official_scenarios.py tests/conformance/test_sdk_types.py
