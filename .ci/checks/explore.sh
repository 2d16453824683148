#!/usr/bin/env bash
# Explores a live depot from a hurried recording. The outside scorer must find the copy above a floor, and
# `check --live` must agree with it within ten points.
set -euo pipefail
work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null; rm -rf "$work"' EXIT
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install -q django djangorestframework django-filter drf-spectacular

depot=$RECORDINGS/corpus/depot
reset="cat '$depot/seeded/depot.sqlite3' > '$work/depot.sqlite3'"
sh -c "$reset"
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
"$work/venv/bin/python" -B "$RECORDINGS/recorders/depot_app.py" serve "$work" "$port" >/dev/null 2>&1 &
server=$!
token=$(curl -fsS --noproxy '*' --retry 60 --retry-connrefused --retry-delay 1 "http://127.0.0.1:$port/api/v2/auth/token/" \
  -d username=hiredesk -d password=recording-only-1 2>/dev/null | cut -d '"' -f 4)
# On a connection that is kept, Django's own server takes 40 ms a call.
live=(--live "127.0.0.1:$port" --header "Authorization: Token $token" --header 'Connection: close'
  --writes --reset "$reset" --rate 500 --seed 1)

.venv/bin/rea-env init "$depot/thin.har" "$work/env" >/dev/null
.venv/bin/rea-env explore "$work/env" "${live[@]}"
scored=$(python3 "$RECORDINGS/tools/fidelity.py" --command .venv/bin/rea-env --serve "$work/env" "$depot" | tail -1)
.venv/bin/rea-env check "$work/env" "${live[@]}" --json >"$work/live.json" || true
python3 - "$scored" "$work/live.json" <<'PYTHON'
import json, re, sys

scored = float(re.search(r"exact +([\d.]+)", sys.argv[1])[1])
live = json.load(open(sys.argv[2]))
print(f"Scorer: {scored}% exact. check --live: {live['exact']:.1%} ({live['low']:.1%} to {live['high']:.1%}).")
sys.exit(scored < 50 or abs(scored - 100 * live["exact"]) > 10)
PYTHON
