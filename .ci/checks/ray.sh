#!/bin/sh
# `serve --ray` on two real Ray nodes, with one worker killed. Ray stays on loopback, and reports nothing.
set -eu
export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 RAY_USAGE_STATS_ENABLED=0
environment=.cache/ray
[ -d "$environment" ] || .venv/bin/python -m venv "$environment"
"$environment/bin/pip" install --quiet --disable-pip-version-check --editable '.[ray,test]'
"$environment/bin/pytest" -q tests/transports/check_ray.py
