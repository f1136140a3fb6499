#!/bin/sh
# Make .venv-inspect, in which `make bench` runs Inspect AI.
#
# Inspect caps fsspec and, through s3fs, botocore, so beside our own libraries pip backtracks without end.
# It is installed alone, and then borrows torch and transformers from the Python that is named, by default .venv's.
set -eu
cd "$(dirname "$0")/.."

VENV=.venv-inspect
LENDER=${1:-.venv/bin/python}
packages='import sysconfig; print(sysconfig.get_path("purelib"))'

[ -e $VENV/installed ] && exit 0
"$LENDER" -m venv --clear $VENV
$VENV/bin/python -m pip install --quiet --no-compile inspect-ai
"$LENDER" -c "$packages" >"$($VENV/bin/python -c "$packages")/borrowed.pth"
touch $VENV/installed
