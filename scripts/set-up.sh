#!/usr/bin/env bash
# Make .venv, with the product installed in it. Usage: scripts/set-up.sh [PYTHON]
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venv/bin/pip ] || "${1:-python3}" -m venv .venv
pip=(.venv/bin/pip install --quiet)
echo "Installing unlearn-audit into .venv. The first time takes a few minutes."
"${pip[@]}" --upgrade pip

# On Linux the usual torch is a CUDA build of several gigabytes, of no use without a GPU.
if [ "$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && ! .venv/bin/pip show --quiet torch 2>/dev/null; then
    cpu_build='torch==2.13.0+cpu'
    "${pip[@]}" --no-deps --retries 1 "$cpu_build" 2>/dev/null ||
        "${pip[@]}" --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu "$cpu_build" ||
        echo "No CPU build of torch is to be had here, so the usual one will be installed."
fi
"${pip[@]}" --editable .

# Says how to get Pango, which PDFs need, if it is missing.
.venv/bin/python - <<'PYTHON'
import sys
from unlearn_audit.certificate import check_renderer
from unlearn_audit.errors import UnlearnAuditError
try:
    check_renderer()
except UnlearnAuditError as error:
    sys.exit(str(error))
PYTHON
