#!/bin/sh
# Installs the peers under .cache/, then measures. `benchmarks/run.sh --help` lists the parts.
set -eu
cd "$(dirname "$0")/.."
for program in wrk taskset node npm; do
    command -v $program >/dev/null || { echo "The benchmarks need $program on the PATH." >&2; exit 1; }
done

peers=.cache/benchmarks
if [ ! "$peers/installed" -nt benchmarks/run.sh ]; then
    mkdir -p $peers
    npm install --silent --no-audit --no-fund --no-package-lock --prefix $peers \
        '@modelcontextprotocol/server@^2.6' '@modelcontextprotocol/node@^2.1'
    .venv/bin/python -m venv $peers/python-sdk
    $peers/python-sdk/bin/pip install --quiet --disable-pip-version-check \
        'mcp>=2.4,<3' 'uvicorn>=0.30,<1' 'uvloop>=0.21,<1' 'httptools>=0.6,<1'
    [ -d .cache/ray ] || .venv/bin/python -m venv .cache/ray
    .cache/ray/bin/pip install --quiet --disable-pip-version-check --editable '.[ray]'
    touch $peers/installed
fi
# Node looks for packages beside the script.
cp benchmarks/peers/typescript_sdk.mjs $peers/
# pip compiled the peers. Our first start, which is not counted, compiles what another installer left as source.
unset PYTHONDONTWRITEBYTECODE

exec .venv/bin/python -m benchmarks "$@"
