#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}

if ! python3 -m pip --version >/dev/null 2>&1 || ! ldconfig -p | grep libseccomp.so.2 >/dev/null; then
    apt-get update
    apt-get install --yes python3-pip libseccomp2
fi

# Ubuntu 22.04's Python is too old. uv fetches the one that this zip was built with.
python3 -m pip install --quiet --target "$root/uv" uv
export UV_PYTHON_INSTALL_DIR=$root/python
"$root/uv/bin/uv" venv --python @PYTHON@ "$root/venv"
"$root/uv/bin/uv" pip install --python "$root/venv" --link-mode copy --compile-bytecode \
    --requirement "$root/source/requirements.txt"
"$root/venv/bin/python" -I -m compileall -q "$root/source/lib"
chmod -R a+rX "$root"

# Fail now, and not on the first submission, if the user who marks can't run this Python.
setpriv --reuid=nobody --regid=nogroup --clear-groups "$root/venv/bin/python" -I -c "import numpy"
