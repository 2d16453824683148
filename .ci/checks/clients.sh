#!/bin/sh
# The clients that cannot share .venv with mcp 2.x: the official MCP client 1.x, and OpenEnv's.
set -eu
export HF_HUB_DISABLE_TELEMETRY=1 GRADIO_ANALYTICS_ENABLED=False
environment=.cache/clients
[ -d "$environment" ] || .venv/bin/python -m venv "$environment"
"$environment/bin/pip" install --quiet --disable-pip-version-check \
    --editable '.[openenv]' 'mcp>=1.25,<2' 'pytest>=8,<10'
# Without openenv its test would skip.
"$environment/bin/python" -c 'import openenv.core'
PATH=$PWD/$environment/bin:$PATH pytest -q .ci/trainers/test_openenv.py \
    tests/transports/test_mcp_client.py tests/transports/test_openenv_client.py tests/runtime/test_commands.py
