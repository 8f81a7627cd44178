import pytest


@pytest.fixture
def sales(rng):
    return rng.uniform(1, 99, 3).round(2).tolist()


def test_totals(learner, sales):
    """sales are added up by region"""
    a, b, c = sales
    totals = learner.total_by_region(f"region,sales\nnorth,{a}\nsouth,{b}\nnorth,{c}\n")
    assert totals == pytest.approx({"north": a + c, "south": b})
