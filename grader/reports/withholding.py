"""Hides a quiz's key, and its results where handing in again and again would show the key."""

from dataclasses import replace

from grader.results import ItemResult, SubmissionResult, total_marks


def without_quizzes(result: SubmissionResult) -> SubmissionResult:
    """The same whether the answers were right or wrong, totals included."""
    quizzes = [item for item in result.items if item.kind == "quiz"]
    if not quizzes:
        return result
    items = tuple(item for item in result.items if item.kind != "quiz")
    return replace(
        result,
        items=items,
        score=total_marks(item.score for item in items),
        max_score=total_marks(item.max_score for item in items),
        notes=(*result.notes, *map(receipt, quizzes)),
    )


def without_right_answers(result: SubmissionResult) -> SubmissionResult:
    """A right answer is the key."""

    def cleared(item: ItemResult) -> ItemResult:
        checks = tuple(replace(c, answer=None) if c.passed else c for c in item.checks)
        return replace(item, checks=checks)

    items = tuple(cleared(item) if item.kind == "quiz" else item for item in result.items)
    return replace(result, items=items)


def receipt(quiz: ItemResult) -> str:
    """Says which answers arrived, so that a learner can mend a file that can't be read."""
    unread = [check for check in quiz.checks if check.answer is None]
    count = f"{len(quiz.checks) - len(unread)} of {len(quiz.checks)} answers were read."
    first = [f"{check.id}: {check.message}" for check in unread[:1]]
    return " ".join([f"The result of the quiz {quiz.id} is withheld.", count, *first, *quiz.notes])
