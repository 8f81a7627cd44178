"""A course as version 0.1.0 documented it, with the names that its bundled suites imported."""

from support import run_report, write_files

COURSE = {
    "exercises/course.toml": (
        'format = 1\nid = "old"\ntitle = "Old"\npackages = []\n[limits]\nmemory_mib = 256\n'
        '[[exercise]]\nid = "pairs"\ntitle = "Pairs"\npoints = 4\n'
    ),
    "solutions/pairs.py": (
        "### BEGIN SOLUTION\nimport itertools\n### END SOLUTION\n"
        "class Pairs:\n    def __init__(self, items):\n        ### BEGIN SOLUTION\n"
        "        self.pairs = list(itertools.pairwise(items))\n        ### END SOLUTION\n"
    ),
    "solutions/mistakes/pairs.toml": (
        '[[mistake]]\nid = "backwards"\nsays = "The pairs run backwards."\n'
        'replace."(items))" = "(items[::-1]))"\n'
    ),
    "solutions/suites/test_pairs.py": """
from grader.suite import fail, observe, points
from grader.suite.comparison import difference
from grader.suite.describe import kind_of
from grader.text import counted

@points(3)
def test_pairs(learner, reference):
    got = observe(learner.Pairs, [1, 2, 3]).result.pairs
    if difference(got, reference.Pairs([1, 2, 3]).pairs):
        fail(f"Expected {counted(2, 'pair')} in order, but got {kind_of(got)}.")

def test_none(learner):
    assert learner.Pairs([]).pairs == []
""",
}


def test_it_marks_as_it_did(tmp_path):
    backwards = COURSE["solutions/pairs.py"].replace("(items))", "(reversed(items)))")
    write_files(tmp_path, COURSE | {"ada/pairs.py": backwards})
    _, report = run_report(tmp_path, "solutions", "ada", "--course", ".")
    right, wrong = report["submissions"]
    assert (right["score"], wrong["score"]) == (4, 1)
    assert wrong["items"][0]["checks"][0]["message"] == (
        "The pairs run backwards.\nPairs([1, 2, 3])\n"
        "Expected 2 pairs in order, but got a list of 2 items."
    )
