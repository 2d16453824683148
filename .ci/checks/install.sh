#!/bin/sh
# Outside the checkout, a wheel install whose wheel is gone and an install from a git URL each serve the
# example and export it. With the editable install, all three must repack the very same wheel.
set -eu
checkout=$PWD
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# A repository of the working tree as it is now, so that uncommitted work is checked too.
mkdir "$scratch/source"
cp -R pyproject.toml README.md LICENSE .gitignore src transports conformance "$scratch/source"
cd "$scratch"
git -C source init --quiet
git -C source add .
git -C source -c user.name=check -c user.email=check@localhost commit --quiet --message "Working tree"

for kind in wheel git editable; do "$checkout/.venv/bin/python" -m venv "$kind"; done
wheel/bin/pip wheel --no-deps --wheel-dir built ./source
wheel/bin/pip install built/*.whl
wheel/bin/python -m zipfile -e built/*.whl as-built
rm -r built
git/bin/pip install "git+file://$scratch/source"
editable/bin/pip install --editable ./source
cp source/src/rea_env/example/library.har.gz .

for kind in editable wheel git; do
    "$kind/bin/rea-env" serve --example --host 127.0.0.1 --port 0 >/dev/null 2>"$kind.log" &
    server=$!
    url=
    while [ -z "$url" ]; do
        kill -0 "$server" || { server=; cat "$kind.log"; exit 1; }
        sleep 0.2
        url=$(sed -n 's/.*"url": *"\([^"]*\)".*/\1/p' "$kind.log")
    done
    "$kind/bin/rea-env" call "$url" get_books_by_id id=1 | grep -q '"source":"state"'
    kill "$server"
    wait "$server" || [ $? = 143 ]
    server=
    PIP_NO_INDEX=1 "$kind/bin/rea-env" export library.har.gz "$kind-bundle" >/dev/null
    diff -r editable-bundle "$kind-bundle"
    # The other two must not lean on the sources.
    rm -rf source
    echo "$kind install: serves the example and exports it"
done

# The repacked wheel holds what the build backend put in its own.
wheel/bin/python -m zipfile -e wheel-bundle/envs/*/*.whl repacked
diff -r --exclude=RECORD --exclude=WHEEL as-built repacked
