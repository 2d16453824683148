#!/bin/sh
# The tests on Debian 12's Python 3.11.2 with the lowest dependencies that we allow, and on the newest Python with
# the newest. Arguments go to pytest.
set -eu
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
mkdir -p .cache
.venv/bin/python - >.cache/lowest.txt <<'PYTHON'
import re, tomllib
for requirement in tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]:
    print(re.sub(r">=([^,;]+)[^;]*", r"==\1", requirement))
PYTHON

install() {
    environment=.cache/$1 python=$2
    shift 2
    # Debian's Python comes without pip.
    [ -d "$environment" ] || "$python" -m venv --without-pip "$environment"
    .venv/bin/python -m pip --python "$environment/bin/python" install --editable '.[test]' "$@"
}

install oldest /usr/bin/python3.11 --constraint .cache/lowest.txt
install newest "$(.ci/newest-python)"
.cache/oldest/bin/python -m pytest -q -p no:cacheprovider "$@" >.cache/oldest.log 2>&1 &
oldest=$!
status=0
.cache/newest/bin/python -m pytest -q -p no:cacheprovider "$@" || status=1
wait "$oldest" || status=1
cat .cache/oldest.log
exit "$status"
