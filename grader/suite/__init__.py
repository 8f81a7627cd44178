"""What a hidden suite imports. The fixtures `learner`, `reference` and `rng` come from `plugin`."""

from grader.suite.checks import Compare, compare, expect, expect_shape, fail, points
from grader.suite.distributions import Sample, expect_distribution, expect_independent
from grader.suite.standins import Observed, StandIn, observe, repeat, special

__all__ = [
    "Compare",
    "Observed",
    "Sample",
    "StandIn",
    "compare",
    "expect",
    "expect_distribution",
    "expect_independent",
    "expect_shape",
    "fail",
    "observe",
    "points",
    "repeat",
    "special",
]
