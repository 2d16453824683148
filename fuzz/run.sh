#!/bin/sh
# Fuzz each named target, or all of them, for FUZZ_SECONDS each. Run it from the repository's root.
# An input that breaks a target is saved in fuzz/findings/, where the tests run it again.
set -eu
python=.venv/bin/python
"$python" -c 'import atheris' 2>/dev/null || "$python" -m pip install --quiet 'atheris>=3,<4'
[ $# -gt 0 ] || set -- $(ls fuzz/seeds)
status=0
for target in "$@"; do
    corpus=.cache/fuzz/$target
    mkdir -p "$corpus" fuzz/findings
    "$python" -m fuzz "$target" "$corpus" "fuzz/seeds/$target" -artifact_prefix="fuzz/findings/$target-" \
        -max_total_time="${FUZZ_SECONDS:-600}" -max_len=8192 -timeout=60 -report_slow_units=60 \
        -print_final_stats=1 || status=1
done
exit $status
