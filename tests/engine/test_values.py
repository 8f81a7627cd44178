"""A value crosses as exactly itself or stays remote, and no bytes make the decoder do harm."""

import collections as c
import datetime as dt
import enum
import io
import json
import struct
from array import array
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from grader.remote.display import show
from grader.sandbox.channel import Channel
from grader.sandbox.framing import WireError
from grader.sandbox.library_values import LIBRARIES
from grader.sandbox.values import VALUE_TYPES
from grader.sandbox.wire import Codec
from grader.suite import difference, kind_of

Point = c.namedtuple("Point", "x y")
PACKAGES = ["pandas", "scipy"]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
zones = st.sampled_from([None, dt.UTC, dt.timezone(dt.timedelta(hours=2), "x"), ZoneInfo("UTC")])
keys = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.text(max_size=5), st.binary(max_size=5)),
    *(st.fractions(), st.decimals(allow_nan=False), st.dates(), st.timedeltas(), st.uuids()),
    *(st.times(timezones=zones), st.datetimes(timezones=zones)),
    st.builds(range, st.integers(-9, 9), st.integers(-9, 9)),
    st.sampled_from([Path, PurePosixPath, PureWindowsPath]).map(lambda kind: kind("a/b.txt")),
)
dtypes = st.sampled_from(
    ["?", "i1", "i8", "u8", "f2", "f4", "f8", ">f8", "c16", "U3", "S2", "M8[s]"]
)
numpy_arrays = arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
values = st.recursive(
    st.one_of(
        *(keys, st.floats(), st.complex_numbers(allow_nan=False), st.slices(5), st.just(...)),
        st.lists(st.floats(), min_size=8, max_size=10),
        st.lists(st.floats().map(np.float64), min_size=8, max_size=10),
        st.binary(max_size=3).map(bytearray),
        st.lists(st.integers(0, 9), max_size=3).map(lambda items: array("i", items)),
        st.frozensets(st.integers(0, 7), max_size=3).map(lambda inner: {inner}),
        st.dictionaries(keys, st.integers(), max_size=3).map(c.Counter),
        numpy_arrays,
        arrays.arrays(dtypes, ()).map(lambda scalar: scalar[()]),
    ),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.tuples(inner, inner),
        st.builds(Point, inner, inner),
        st.builds(c.deque, st.lists(inner, max_size=3), st.sampled_from([None, 5])),
        st.lists(inner, max_size=2).map(lambda items: np.fromiter(items, object, len(items))),
        *(
            st.dictionaries(keys, inner, max_size=3).map(kind)
            for kind in (dict, c.OrderedDict, c.ChainMap, lambda d: c.defaultdict(None, d))
        ),
    ),
    max_leaves=8,
)
TAGS = [row.tag for row in (*VALUE_TYPES, *LIBRARIES["pandas"](), *LIBRARIES["scipy"]())]
TAGS += ["numbers", "bytes", "floats", "np.floats", "int", "namedtuple", "new", "same", "other"]
trees = st.recursive(
    st.none() | st.integers() | st.integers(-1, 9) | st.floats() | st.sampled_from(["<f8", "O"]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(TAGS), st.lists(inner, max_size=4), max_size=1)
    ),
)
DAYS = pd.date_range("2027-01-01", periods=3, tz="Europe/Paris")
FRAME = pd.DataFrame(
    {
        "n": [1, 2, 3],
        "x": [0.5, np.nan, 2],
        "name": ["a", None, "c"],
        "mixed": pd.Series([1, "b", (2, 3)], dtype=object),
        "grade": pd.Categorical(["lo", "hi", "lo"], ["lo", "hi"], ordered=True),
        "nullable": pd.array([1, None, 3], "Int64"),
        "when": DAYS,
        "took": pd.to_timedelta([1, 2, None], "s"),
        "month": pd.period_range("2027-01", periods=3, freq="M"),
        "band": pd.cut([1, 2, 9], 2),
    }
)


def crossed(value):
    return Codec(PACKAGES).decode(Codec(PACKAGES).encode(value))


def message(tree, data=b""):
    text = tree if isinstance(tree, bytes) else json.dumps(tree).encode()
    return struct.pack("<II", len(text), len(data)) + text + data


@seeded
@given(values)
def test_every_type_crosses_as_itself_however_it_is_nested(value):
    assert repr(crossed(value)) == repr(value)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.iloc[:0],
        FRAME[[]],
        FRAME.set_index("when"),
        FRAME.set_index(["grade", "n"]),
        FRAME.groupby("grade", observed=False).agg({"n": ["sum", "max"]}),
        pd.DataFrame(np.eye(3), DAYS, ["a", "a", 1]),
    ],
    ids=range(7),
)
def test_frames_and_their_parts_cross_as_themselves(frame):
    pd.testing.assert_frame_equal(crossed([frame])[0], frame, check_index_type=True)
    assert difference(crossed(frame), frame) is None
    for _, column in frame.items():
        pd.testing.assert_series_equal(crossed(column), column)
        assert repr(crossed(list(column))) == repr(list(column))


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.lil_array])
def test_sparse_matrices_cross_as_themselves(kind):
    got = crossed(kind(np.tri(3, 4, dtype=int)))
    assert (type(got), got.dtype, got.toarray().tolist()) == (kind, int, np.tri(3, 4).tolist())


def test_streams_generators_and_huge_integers_cross():
    stream, rng = io.StringIO("a\nb\n"), np.random.default_rng(1)
    stream.readline()
    got = crossed([stream, rng, -(10**5000)])
    assert (got[0].read(), got[1].random(), got[2] == -(10**5000)) == ("b\n", rng.random(), True)


@pytest.mark.parametrize(
    "value",
    [
        enum.IntEnum("Level", "LOW").LOW,
        type("Stack", (list,), {})(),
        type("Vector", (Point,), {})(1, 2),
        np.ma.masked_array([1]),
        np.zeros(1, "i4,f4"),
        {}.keys(),
        range(10**12),
        pd.Series([object()]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_would_turn_into_another_type_stays_remote(value):
    assert Codec(PACKAGES, lambda kept: [kept is value], str).decode(
        Codec(PACKAGES, lambda kept: [kept is value]).encode([b"before", value, b"after"])
    ) == [b"before", "True", b"after"]


def test_a_package_that_the_course_lacks_is_neither_written_nor_read():
    with pytest.raises(WireError):
        Codec().encode(FRAME)
    with pytest.raises(WireError):
        Codec().decode(Codec(PACKAGES).encode(FRAME))


@settings(seeded, max_examples=600)
@given(trees, st.binary(max_size=80))
def test_any_tree_decodes_to_plain_data_or_is_refused(tree, data):
    codec = Codec(PACKAGES, lambda other: pytest.fail(f"not plain: {other!r}"))
    with suppress(WireError):
        value = Channel(codec, trusted=True).unpack(message([[], [], tree, []], data))
        codec.encode(value)
        assert show(value)


@seeded
@given(values | st.just(FRAME), st.data())
def test_a_damaged_message_decodes_or_is_refused(value, data):
    damaged = bytearray(Codec(PACKAGES).encode(value))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    with suppress(WireError):
        assert show(Codec(PACKAGES).decode(damaged))


@seeded
@given(values, values)
def test_any_two_values_can_be_compared_and_shown(got, expected):
    with np.errstate(all="ignore"):
        found = difference(got, expected)
        assert difference(crossed(expected), expected) is None
    assert found is None or found.text
    assert len(show(got)) <= 200
    assert kind_of(got)


def doubling(levels):
    tree = [{"new": [0, []]}]
    return tree + [{"new": [2 * n, [{"same": [2 * n - 2]}] * 2]} for n in range(1, levels)]


@pytest.mark.parametrize(
    ("tree", "data"),
    [
        ({"ndarray": ["<f8", {"bytes": [0]}, 2**20, 2**20]}, b""),
        ({"ndarray": ["<f8", {"bytes": [0]}, 2**24, 0]}, b""),
        ({"ndarray": ["|O8", {"bytes": [8]}, 1]}, bytes(8)),
        ({"ndarray": ["<U1", {"bytes": [4]}, 1]}, b"\xff" * 4),
        ({"numbers": ["<f8", 2**24, 0]}, b""),
        ({"numbers": ["<f8", 2**20, 2**20]}, bytes(8)),
        ({"floats": [-1]}, bytes(8)),
        ([{"bytes": [8]}, {"bytes": [8]}], bytes(8)),
        ({"set": [n * (2**61 - 1) for n in range(1000)]}, b""),
        ({"range": [0, 10**15, 1]}, b""),
        ({"bytearray": [10**12]}, b""),
        ({"Decimal": ["1e999999999"]}, b""),
        ({"int": ["f" * 10**6]}, b""),
        ({"ZoneInfo": ["../../etc/passwd"]}, b""),
        ({"namedtuple": [["import os", "x"], 1]}, b""),
        (doubling(60), b""),
    ],
    ids=range(16),
)
def test_what_would_take_undue_memory_or_time_is_refused(tree, data):
    with pytest.raises(WireError):
        Channel(Codec(), trusted=True).unpack(message([[], [], tree, []], data))


@pytest.mark.parametrize("raw", [struct.pack("<II", 2**31, 0), b"[" * 100_000, b"9" * 100_000])
def test_bytes_that_are_no_message_are_refused(raw):
    with pytest.raises(WireError):
        Codec().decode(raw if len(raw) == 8 else message(raw))
