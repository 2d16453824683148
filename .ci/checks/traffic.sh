#!/bin/sh
# MLflow's client and python-redmine against /app, and the documented recipe for recording a script.
set -eu
environment=.cache/traffic
[ -d "$environment" ] || .venv/bin/python -m venv "$environment"
"$environment/bin/pip" install --quiet --disable-pip-version-check \
    'mlflow-skinny>=3,<4' 'python-redmine>=2.5,<3' 'mitmproxy>=11,<13'
.venv/bin/pytest -q tests/conventions/check_clients.py
