"""One small exercise beside pytest-prairielearn-grader, which also keeps tests and code apart.

The peer is installed in a temporary folder, with the packages that it imports but doesn't require.
It gets its quickest fixture, one process for all of a submission's tests.
"""

import os
import subprocess
import sys
from itertools import islice

from benchmarks import timing
from benchmarks.imported import CLASS, cases, imported, mark_class, small_exercises
from benchmarks.timing import Timing, report, timed, timed_on_all_cores
from support import BIN, write_files

PEER = ["pytest-prairielearn-grader==0.3.1", "networkx", "plot-serializer"]
NAME, PEER_SIZE = "divisors", 12


def main(scratch):
    install = [sys.executable, "-m", "pip", "install", "-q", "--target", scratch / "peer", *PEER]
    subprocess.run(install, check=True, capture_output=True)
    files = {file: text for file, text in small_exercises().items() if file.startswith(NAME)}
    folders, ours = mark_class(scratch / "class", imported(scratch / "own", files), [NAME])

    tests = "import pytest\n" + "".join(
        f"@pytest.mark.grading_data(name='{n}', points=1)\ndef test_{n}(module_sandbox):\n"
        f"    assert module_sandbox.query_function({NAME!r}, {x!r}) == {wanted!r}\n"
        for n, (x, wanted) in enumerate(cases(NAME))
    )
    options = ["-q", "--disable-plugin-autoload", "-p", "no:cacheprovider"]
    options += ["-p", "pytest_prairielearn_grader.plugin"]
    commands = []
    for folder in islice(folders, PEER_SIZE):
        code = (folder / f"{NAME}.py").read_bytes()
        write_files(folder, {"test_it.py": tests, "test_it/student_code.py": code})
        commands.append([BIN / "pytest", *options, f"--rootdir={folder}", folder / "test_it.py"])
    timing.FAIR["PYTHONPATH"] = os.fspath(scratch / "peer")
    try:
        for command, lost in islice(zip(commands, folders.values(), strict=False), 2):
            timed(command, scratch, [int(bool(lost))])  # it agrees, and compiles its bytecode
        some = timed_on_all_cores(commands, scratch)
    finally:
        del timing.FAIR["PYTHONPATH"]
    theirs = Timing(some.seconds * CLASS / PEER_SIZE, some.peak_mb)
    peer = f"pytest-prairielearn-grader (scaled from {PEER_SIZE})"
    report(f"class of {CLASS}, one exercise of 12 tests", ours, peer, theirs, "none")
