"""`python tests/benchmarks [NAME…]` runs the named benchmarks, or all of them."""

import compileall
import importlib
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[0] = str(HERE.parent)
NAMES = [path.stem for path in sorted(HERE.glob("[a-z]*.py")) if "def main(" in path.read_text()]

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"No benchmark {min(unknown)}. There are: {', '.join(NAMES)}.")
compileall.compile_dir(HERE.parents[1] / "grader", quiet=1)
for name in sys.argv[1:] or NAMES:
    print(f"\n{name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"benchmarks.{name}").main(Path(scratch))
