"""A class in which one learner in twenty has an endless loop, at the default limits."""

from dataclasses import replace

from benchmarks.cohort import make_class
from benchmarks.engine import run_class
from benchmarks.timing import report, shown

_HEAD = "import numpy as np\n\ndef forward(X, weights, biases, *names, **more):\n    a = [X]\n"
_STEP = "a.append(weights[i] @ a[i] + biases[i])"
_SCRATCH = "z = weights[i] @ a[0] + biases[i]"
LOOPS = [
    f"i = 0\nwhile i < len(weights):\n    {_SCRATCH}",
    f"i = 0\nwhile i < len(weights):\n    {_SCRATCH}\ni += 1",
    f"i, n = 0, len(weights)\nwhile i < n:\n    if i == n - 1: continue\n    {_STEP}\n    i += 1",
    f"i, n = 0, len(weights)\nwhile i < n:\n    {_SCRATCH}\n    i *= 2",
    "i, n = 0, len(weights)\nwhile i < n:\n    z = weights[0] @ X\n    i -= 1",
]
"""The last never repeats itself, so only the time limit ends it."""


def with_loops(learners, loops):
    for number, learner in enumerate(learners):
        if number % 20 == 0:
            body = loops[number // 20 % len(loops)].replace("\n", "\n    ")
            modules = learner.modules | {"forward": f"{_HEAD}    {body}  # {number}\n"}
            learner = replace(learner, modules=modules, wrong=learner.wrong | {"forward"})
        yield learner


def main(scratch):
    def timed_class(name, loops):
        return run_class(scratch / name, list(with_loops(make_class(200), loops)), rounds=1)[1]

    print("class of 200, no loops:", shown(run_class(scratch, list(make_class(200)), 1)[1]))
    ours, waiting = timed_class("mixed", LOOPS), timed_class("unproved", LOOPS[-1:])
    report("with ten endless loops", ours, "if each waits for its limit", waiting, "2× faster")
