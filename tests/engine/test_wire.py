import json
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.sandbox import wire
from grader.suite.comparison import difference
from grader.suite.describe import kind_of, show

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
keys = st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.binary(max_size=5)
values = st.recursive(
    keys
    | st.floats()
    | st.complex_numbers(allow_nan=False)
    | st.lists(st.floats(), min_size=5, max_size=8)
    | arrays.arrays(
        st.sampled_from(["?", "i1", "i8", "u8", "f4", "f8"]),
        arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(keys, inner, max_size=3)
    ),
    max_leaves=8,
)
TAGS = ["array", "floats", "tuple", "dict", "set", "complex", "bytes", "object", "other"]
trees = st.recursive(
    st.none() | st.integers() | st.integers(-1, 9) | st.floats() | st.sampled_from(["<f8", "O"]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(TAGS), inner, max_size=1)
    ),
)


def message(tree, data=b""):
    text = tree if isinstance(tree, bytes) else json.dumps(tree).encode()
    return struct.pack("<II", len(text), len(data)) + text + data


@seeded
@given(values)
def test_plain_data_crosses_unchanged(value):
    assert repr(wire.decode(wire.encode(value, id), id)) == repr(value)


@seeded
@given(trees, st.binary(max_size=80))
def test_any_tree_decodes_to_plain_data_or_is_refused(tree, data):
    with suppress(wire.WireError):
        value = wire.decode(message(tree, data), str)
        wire.encode(value, lambda other: pytest.fail(f"not plain: {other!r}"))


@seeded
@given(values, st.data())
def test_a_damaged_message_decodes_or_is_refused(value, data):
    damaged = bytearray(wire.encode(value, id))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    with suppress(wire.WireError):
        wire.encode(wire.decode(damaged, str), lambda other: pytest.fail(f"not plain: {other!r}"))


@seeded
@given(values, values)
def test_any_two_values_can_be_compared_and_shown(got, expected):
    with np.errstate(all="ignore"):
        found = difference(got, expected)
        assert difference(expected, expected) is None
    assert found is None or found.text
    assert len(show(got)) <= 200
    assert kind_of(got)


@pytest.mark.parametrize(
    "hostile",
    [
        struct.pack("<II", 2**31, 0),
        message({"array": ["<f8", 2**20, 2**20]}),
        message({"array": ["<f8", 2**24, 0]}),
        message({"array": ["|O", 1]}, bytes(8)),
        message({"floats": -1}, bytes(8)),
        message([{"bytes": 8}, {"bytes": 8}], bytes(8)),
        message(b"[" * 100_000),
        message(b"9" * 100_000),
        message({"set": [n * (2**61 - 1) for n in range(1000)]}),
    ],
    ids=range(9),
)
def test_what_would_take_undue_memory_or_time_is_refused(hostile):
    with pytest.raises(wire.WireError):
        wire.decode(hostile, id)
