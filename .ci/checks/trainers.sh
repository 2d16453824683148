#!/bin/sh
# The examples of docs/how-to/train.md, against the real packages. Their pins conflict, so they take three environments.
# OpenEnv's is run by clients.sh.
set -eu
export HF_HUB_DISABLE_TELEMETRY=1 DO_NOT_TRACK=1 PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

check() {
    environment=$PWD/.cache/$1 python=$2 tests=$3
    shift 3
    [ -d "$environment" ] || "$python" -m venv "$environment"
    "$environment/bin/pip" install 'pytest>=8,<10' "$@"
    # shellcheck disable=SC2086
    PATH=$environment/bin:$PATH pytest -q $tests
}

# This release of torch has a build for the CPU alone.
check trl .venv/bin/python '.ci/trainers/test_trl.py .ci/trainers/test_inspect.py' torch==2.13.0 --editable '.[trl,inspect]'
# Its harness runs under uv, which it would otherwise download.
check verifiers .venv/bin/python .ci/trainers/test_verifiers.py 'uv>=0.9,<1' --editable '.[verifiers]'
# Harbor needs Python 3.12.
check harbor "$(.ci/newest-python)" .ci/trainers/test_harbor.py 'harbor>=0.26,<0.27' --editable .
