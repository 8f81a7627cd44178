import pytest

from grader.suite import compare, points

WORDS = ["owl", "Owl", "lark", "wren", "WREN", "rook"]


@points(2)
def test_counts(learner, rng):
    """words are counted, whatever their case"""
    compare(learner.count_words, "An owl and an egg")
    compare(learner.count_words, " ".join(rng.choice(WORDS, 30)))


@pytest.mark.parametrize("gap", ["  ", "\n"], ids=["spaces", "newline"])
def test_gaps(learner, gap):
    """any white space parts two words"""
    assert learner.count_words(f"owl{gap}owl") == {"owl": 2}


def test_most_common(learner):
    """the most common word, and ties"""
    compare(learner.most_common, {"lark": 1, "owl": 3, "wren": 2})
    compare(learner.most_common, {"wren": 2, "owl": 2, "lark": 1})


def test_no_words(learner):
    """no words raise ValueError"""
    with pytest.raises(ValueError):
        learner.most_common({})
