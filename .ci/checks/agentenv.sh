#!/bin/sh
# Exported bundles in the real agentenv framework, which needs mcp 1.x and so an environment of its own.
# Arguments go to pytest. `--applications all` checks the whole corpus.
set -eu
environment=.cache/agentenv
[ -d "$environment" ] || .venv/bin/python -m venv "$environment"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
install() { "$environment/bin/pip" install --quiet --disable-pip-version-check "$@"; }

# As a bundle's README says: the framework, and the wheel that the bundle carries.
.venv/bin/rea-env export src/rea_env/example/library.har.gz "$scratch/bundle" --json >/dev/null
install --force-reinstall --no-deps "$scratch"/bundle/envs/*/*.whl
install agentenv-framework==0.9.1364 "$scratch"/bundle/envs/*/*.whl 'psycopg2-binary>=2.9,<3' 'pytest>=8,<10'

export XDG_STATE_HOME="$scratch/state" XDG_CONFIG_HOME="$scratch/config"
export LITELLM_LOCAL_MODEL_COST_MAP=True OTEL_SDK_DISABLED=true DO_NOT_TRACK=1
"$environment/bin/pytest" -q -p no:cacheprovider .ci/agentenv "$@"
