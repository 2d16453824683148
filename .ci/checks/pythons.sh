#!/bin/sh
# The tests on Debian 12's Python 3.11.2 with the lowest versions that we allow, and on the newest Python with the
# highest. Arguments go to pytest.
set -eu
[ -d .cache/uv ] || .venv/bin/python -m venv .cache/uv
.cache/uv/bin/pip install --quiet --disable-pip-version-check 'uv>=0.9,<1'

install() {
    [ -d ".cache/$1" ] || .cache/uv/bin/uv venv --quiet --python "$2" ".cache/$1"
    .cache/uv/bin/uv pip install --quiet --python ".cache/$1" --resolution "$3" --compile-bytecode --editable '.[test]'
}

install oldest /usr/bin/python3.11 lowest-direct
install newest "$(.ci/newest-python)" highest
.cache/oldest/bin/python -m pytest -q -p no:cacheprovider "$@" >.cache/oldest.log 2>&1 &
oldest=$!
status=0
.cache/newest/bin/python -m pytest -q -p no:cacheprovider "$@" || status=1
wait "$oldest" || status=1
cat .cache/oldest.log
exit "$status"
