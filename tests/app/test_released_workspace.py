"""released_workspace/ holds files as the first release's app wrote them. Never rewrite them."""

import json
import shutil
from pathlib import Path

import pytest

from app.driving import studying
from grader.workspace import find_workspace

RELEASED = Path(__file__).with_name("released_workspace")


def progress(root):
    return json.loads((root / ".grader/progress.json").read_bytes())


@pytest.mark.anyio
async def test_its_place_marks_answers_hints_draft_and_backup_are_all_there(tmp_path):
    root = shutil.copytree(RELEASED, tmp_path / "workspace")
    async with studying(find_workspace(root)) as student:
        assert student.app.theme == "grader-light"
        await student.sees("11/142 points", "3 due")
        await student.press("enter")
        await student.sees("exercises/he.py", "# not saved yet")
        await student.search("shapes")
        await student.sees("hints: 2 of 3 open")
        await student.press("b")
        await student.sees("return []")
        await student.search("go to the quiz")
        await student.sees("Question 3 of 12", "✗  1", "✓  2")
    assert progress(root) == progress(RELEASED) | {"place": "feedforward", "cards": {}}
    assert (root / "answers.toml").read_bytes() == (RELEASED / "answers.toml").read_bytes()
