"""Work that earns only part of its marks, beside a copy that may be better."""

import pytest

from bridge.classroom import FILE, wrong
from grader.notebooks.nodes import markdown_cell
from submissions.samples import HE, solved

PARTLY = wrong("he")[0]
BETTER = "Marks were lost in he: what was passed over may be better."


@pytest.mark.parametrize(
    "files",
    [
        {"he.py": PARTLY, "old/he.py": HE},
        {"he.py": PARTLY, FILE: solved().text()},
        {FILE: solved().answer(he=PARTLY).add(HE).text()},
        {FILE: solved().answer(he=PARTLY).add(markdown_cell(HE)).text()},
    ],
    ids=["backup", "notebook", "later cell", "prose"],
)
def test_a_note_says_that_the_other_copy_may_be_better(mark, files):
    result = mark(**files)
    (item,) = (item for item in result.items if item.id == "he")
    assert 0 < item.score < item.max_score
    assert (len(result.notes), result.notes[-1]) == (2, BETTER)


def test_there_is_no_such_note_with_full_marks_or_equal_copies(mark):
    assert BETTER not in mark(**{"he.py": HE, "old/he.py": PARTLY}).notes
    quoted = solved().answer(he=PARTLY).add(markdown_cell(PARTLY))
    assert mark(quoted, **{"he.py": PARTLY}).notes == ()
