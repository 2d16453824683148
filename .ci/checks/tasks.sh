#!/bin/sh
# The number, mix and speed of generated tasks, which are also played against a real server.
set -eu
.venv/bin/python -m tests.tasks.check_figures
