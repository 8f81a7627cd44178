"""Whatever a learner's process replies, the check fails or passes: the grader never does."""

import builtins
import json
import struct
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.marking.advice import Evidence, advise
from grader.marking.attempts import run_suite
from grader.marking.results import exercise_result
from grader.remote.connection import Sandbox
from grader.remote.session import Program, Session
from grader.sandbox.limits import Stopped
from grader.sandbox.source import Chunk

ERRORS = [name for name in dir(builtins) if name.endswith(("Error", "Warning", "Group", "Exit"))]
ERRORS += ["KeyboardInterrupt", "BaseException", "Exception", "list", "type", "\0", ""]


def tagged(tag, *parts):
    return st.tuples(*parts).map(lambda made: {tag: list(made)})


def tuples(items, most=2):
    return st.lists(items, max_size=most).map(lambda made: {"tuple": made})


def new_class(number, name, bases=()):
    return {"remote": ["new class", number, "builtins", name, False, list(bases), [], []]}


numbers, words = st.integers(0, 7), st.sampled_from(ERRORS)
junk = st.recursive(
    st.none() | st.integers() | st.floats() | words,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        tuples(inner, 3),
        tagged("set", inner),
        tagged("remote", st.sampled_from(["class", "suite"]), numbers),
        tagged("remote", st.just("object"), numbers, numbers),
        tagged("remote", st.just("error"), numbers, numbers, words, tuples(inner), tuples(inner)),
    ),
    max_leaves=6,
)
frames = tuples(tagged("Frame", words, st.integers(), words, words))
raised = tagged("Raised", tuples(words, 3), words, frames)
bodies = st.one_of(
    tagged("Reply", junk),
    tagged("Reply", junk, raised),
    tagged("Reply", junk, st.none(), tuples(tagged("Printed", words)), *[tuples(raised)] * 2),
    tagged("Request", st.sampled_from(["call", "input", "print"]), tuples(junk, 3)),
    tagged("Statement", words, numbers),
    junk,
)
classes = st.tuples(words, words).map(
    lambda names: [
        new_class(4, "BaseException"),
        new_class(5, names[0], [4]),
        new_class(6, names[1]),
    ]
)
FUNCTIONS = {"tuple": [{"tuple": ["count_parameters", {"remote": ["object", 2, 3]}]}]}
LOADED = {"Reply": [{"tuple": [{"remote": ["object", 0, 1]}, FUNCTIONS]}]}
OPENING = [[new_class(1, "module"), new_class(3, "function")], [], LOADED, []]


class Scripted:
    def __init__(self, trees):
        self.trees = trees
        self.send = self.watch = self.close = self.last_words = lambda *_: None

    def receive(self):
        if not self.trees:
            raise Stopped("ended")
        text = json.dumps(self.trees.pop(0)).encode()
        return struct.pack("<II", len(text), 0) + text


@pytest.mark.parametrize("opening", [[], [OPENING]], ids=["load", "call"])
@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(classes=classes, body=bodies)
def test_any_reply_ends_in_a_result(marker, tmp_path_factory, opening, classes, body):
    suite, process = (
        marker.rubric.suite("parameters"),
        Scripted([*opening, [classes, [], body, []]]),
    )
    folder = SimpleNamespace(path=tmp_path_factory.getbasetemp(), changed=list)
    launcher = SimpleNamespace(folder=lambda files: nullcontext(folder), launch=lambda _: process)
    program = Program("parameters", {"parameters": [Chunk("parameters.py", "x")]})
    done = run_suite(suite, Session(program, Sandbox(launcher, (), {})), 0, only=suite.checks[-1:])
    item = exercise_result(marker.course, done, advise(Evidence(marker.course, done)))
    assert item.score == 0
    assert item.checks[0].message.encode()
