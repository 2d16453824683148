#!/bin/sh
# The clients that cannot share .venv with mcp 2.x: the official MCP client 1.x, and OpenEnv's.
set -eu
export HF_HUB_DISABLE_TELEMETRY=1 GRADIO_ANALYTICS_ENABLED=False
environment=.cache/clients
[ -d "$environment" ] || .venv/bin/python -m venv "$environment"
"$environment/bin/pip" install --quiet --disable-pip-version-check \
    --editable . 'mcp>=1.25,<2' 'openenv>=0.10,<0.11' 'pytest>=8,<10'
# Without openenv its test would skip.
"$environment/bin/python" -c 'import openenv.core'
"$environment/bin/pytest" -q \
    tests/transports/test_mcp_client.py tests/transports/test_openenv_client.py tests/runtime/test_commands.py
