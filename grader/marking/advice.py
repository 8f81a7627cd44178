"""Gives each failure the most exact account of its cause that can be had."""

from grader.marking.diagnosis import Outcomes
from grader.marking.imported import Open, blame_imports
from grader.marking.knowledge import Knowledge
from grader.marking.leftovers import KEEPS_STATE, is_right_when_first
from grader.suite.session import Session


def advise(
    outcomes: Outcomes, knowledge: Knowledge, session: Session, seed: int, open_session: Open
) -> None:
    """Raises `CourseError` if the reference fails one of the failed checks too."""
    wrong = {check: why for check, why in outcomes.items() if why and not why.not_started}
    if not wrong:
        return
    for check in wrong:
        knowledge.vouch_for(check, seed)
    named = {check: known.says for check, known in knowledge.diagnose(outcomes, seed).items()}
    quick = [check for check, why in wrong.items() if not why.stopped]
    named |= blame_imports(knowledge, session, quick, seed, open_session)
    # Each try costs a process, so they stop at the first two failures that are no leftovers.
    misses = 0
    for check in quick:
        if check not in named and misses < 2:
            if is_right_when_first(wrong[check].call, lambda: open_session(session.program)):
                named[check] = KEEPS_STATE
            else:
                misses += 1
    for check, advice in named.items():
        wrong[check].advice = advice
