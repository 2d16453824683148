#!/bin/sh
# HARs from other producers are served or refused with their true cause, and bombs are refused in little memory.
set -eu
.venv/bin/python -m pytest -q tests/capture/public_hars.py tests/capture/bombs.py
