import pytest

from grader.results import CheckResult, ItemResult, SubmissionResult
from grader.run.resuming import open_journal

CHECK = CheckResult("deep", "deep networks", False, 0.0, 2.0, "é\udcff\n", "é", "a.py", 3)
ITEM = ItemResult("he", "He", "exercise", "failed", 0.0, 2.0, (CHECK,), ("note",), "printed")
RESULT = SubmissionResult("ada", "graded", 0.0, 2.0, (ITEM,), notes=("note",), late=True)


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


def interrupted(results):
    with pytest.raises(KeyboardInterrupt), open_journal("command", [], 1) as journal:
        for key, result in results.items():
            journal.put(key, result)
        raise KeyboardInterrupt
    return journal.path


def test_results_outlive_a_stop_but_not_the_end_of_the_run():
    interrupted({"ada": RESULT, "bo": SubmissionResult("bo", "grader_error", None, 2.0)})
    with open_journal("command", [], 2) as journal:
        assert (journal.seed, journal.get("ada")) == (1, RESULT)
        assert (journal.has_final("ada"), journal.has_final("bo")) == (True, False)
    with open_journal("command", [], 3) as journal:
        assert (journal.seed, journal.has_final("ada")) == (3, False)


def test_a_damaged_journal_is_started_again():
    interrupted({"ada": RESULT}).write_bytes(b"damage" * 1000)
    with open_journal("command", [], 2) as journal:
        assert journal.path
        assert not journal.has_final("ada")


def test_the_same_command_can_run_twice_at_once():
    with open_journal("command", [], 1) as first, open_journal("command", [], 2) as second:
        first.put("ada", RESULT)
        assert (second.seed, second.has_final("ada")) == (2, False)
