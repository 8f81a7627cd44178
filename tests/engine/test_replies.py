"""Whatever a learner's process replies, the check fails or passes: the grader never does."""

import builtins

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.marking.attempts import attempt
from grader.marking.items import Outcome, exercise_result
from grader.sandbox import wire
from grader.sandbox.limits import Stopped
from grader.sandbox.source import Chunk
from grader.suite.session import Program, Session

ERRORS = [name for name in dir(builtins) if name.endswith(("Error", "Warning", "Group", "Exit"))]


class Reference:
    def __init__(self, content):
        self.content = content


names = st.lists(st.sampled_from([*ERRORS, "Exception", "\0", ""]), max_size=4)
junk = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3) | names,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.tuples(inner, inner, inner)
        | st.dictionaries(st.text(max_size=2), inner, max_size=2)
        | st.builds(Reference, st.tuples(st.integers(), st.text(max_size=2), names))
    ),
    max_leaves=6,
)
frames = st.lists(st.tuples(st.text(max_size=2), st.integers(), st.just(""), st.just("")) | junk)
raised = st.tuples(names, st.text(max_size=3), frames) | junk
replies = junk | st.tuples(
    st.just("done"),
    st.tuples(junk, st.none() | st.tuples(st.tuples(junk), junk)) | junk,
    st.none() | raised,
    st.just(""),
    st.lists(st.tuples(names, junk), max_size=1),
    st.lists(raised, max_size=1),
    st.lists(junk, max_size=1),
)
LOADED = [
    "done",
    [Reference([0, "module", []]), {"count_parameters": Reference([1, "function", []])}],
    *(None, "", [], [], []),
]


class Scripted:
    def __init__(self, messages):
        self.messages = messages

    def send(self, message):
        pass

    def receive(self):
        if not self.messages:
            raise Stopped("ended")
        return wire.encode(self.messages.pop(0), lambda reference: reference.content)

    def close(self):
        pass


@pytest.mark.parametrize("opening", [[], [LOADED]], ids=["load", "call"])
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(reply=replies)
def test_any_reply_ends_in_a_result(marker, opening, reply):
    knowledge = marker.rubric.knowledge["parameters"]
    check = knowledge.checks[-1]
    program = Program("parameters", {"parameters": [Chunk("parameters.py", "x")]})
    session = Session(program, lambda meter: Scripted([*opening, reply]))
    failure = attempt(check, session, knowledge.reference, 0)
    outcome = Outcome(check.id, check.title, 1, failure)
    item = exercise_result(marker.course.exercises["parameters"], [outcome], session)
    assert item.score == 0
    assert item.checks[0].message.encode()
