import numpy as np
import pytest

from grader.suite.comparison import difference

COLUMN = np.array([[0.5], [200.0]])


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (43.0, 43),
        (np.array(43), 43),
        (((0.5,), (200,)), COLUMN),
        (COLUMN + 0.0019, COLUMN),
        (np.array([1.0, 3.0]), [1, 3]),
        (np.array([]), []),
        (np.array([[-2.9999999]]), np.array([[-3]])),
        ({"b": [2, 1], "W": np.array([2, 3])}, {"W": (2, 3), "b": (2, 1)}),
    ],
)
def test_what_counts_as_equal(got, expected):
    assert difference(got, expected) is None


@pytest.mark.parametrize(
    ("got", "expected", "text"),
    [
        (235_147, 235_146, "expected 235146, got 235147"),
        (np.array([235_147.0]), np.array([235_146]), "expected 235146, got 235147.0"),
        ("43", 43, 'but is the string "43"'),
        ([43], 43, "but is a list of 1 item"),
        (10**400, 1.5, "a huge integer"),
        (COLUMN.ravel(), COLUMN, "should have shape (2, 1), but has shape (2,)"),
        (0.5, np.full((2, 2), 0.5), "should be an array of shape (2, 2), but is the number 0.5"),
        ([["0.5"], ["200"]], COLUMN, "should be an array"),
        ([[0.5], [200, 1]], COLUMN, "should be an array"),
        (COLUMN + 0.0021, COLUMN, "differs in 2 of 2 entries, first at [0, 0]"),
        (COLUMN * np.nan, COLUMN, "got nan"),
        (0.746, 0.745736, "expected 0.745736, got 0.746"),
        ({1, 3}, [1, 3], "but is a set"),
    ],
)
def test_what_differs_and_how_it_is_told(got, expected, text):
    assert text in difference(got, expected).text
