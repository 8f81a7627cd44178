"""What a hidden suite imports. Its fixtures, such as `learner` and `rng`, come from `plugin`."""

from grader.remote.standins import StandIn
from grader.suite.calling import Observed, drawn, observe, repeat, special
from grader.suite.checks import Compare, compare, expect, expect_shape, fail, points
from grader.suite.comparison import difference
from grader.suite.describe import kind_of
from grader.suite.distributions import Sample, expect_distribution, expect_independent
from grader.suite.scripts import Finished
from grader.suite.source_rules import forbid

__all__ = [
    "Compare",
    "Finished",
    "Observed",
    "Sample",
    "StandIn",
    "compare",
    "difference",
    "drawn",
    "expect",
    "expect_distribution",
    "expect_independent",
    "expect_shape",
    "fail",
    "forbid",
    "kind_of",
    "observe",
    "points",
    "repeat",
    "special",
]
