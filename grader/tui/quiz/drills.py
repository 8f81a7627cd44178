"""Endless drills: a typed answer, and then the working."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import OptionList

from grader.quiz.drills import load_drills
from grader.tui import look
from grader.tui.lesson import SideLesson
from grader.tui.quiz.pane import UNMARKED_KEYS, QuestionScreen
from grader.tui.screen import Keys, Visit, reporting
from grader.tui.study import Study


class DrillScreen(QuestionScreen):
    ABOUT = (
        "Each question has fresh numbers, and none carries marks. Type a number as you would "
        "write it, or the sum that gives it: 0.746, 0,746, 3/4, 5*4+5 and sqrt(2/50) are all read. "
        "A kind of question that you miss comes back in the daily review."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("down", "topic(1)", "Topic", key_display="↑↓", tooltip="Change the topic"),
        Binding("up", "topic(-1)", show=False),
        *UNMARKED_KEYS,
    ]

    def __init__(self, study: Study) -> None:
        super().__init__(study, "Drills")
        self._drills = load_drills(study.course)
        self._problem = self._drills[0].draw(study.rng)
        self._asked = self._right = self._streak = 0
        titles = ["A bit of everything", *(drill.title for drill in self._drills)]
        self._topics = OptionList(*map(look.text, titles), id="topics", classes="pane")

    def body(self) -> ComposeResult:
        self._topics.border_title, self._topics.can_focus = "Topic", False
        yield Horizontal(Vertical(self._topics, self.pane), SideLesson(self.study.course))

    def go_to(self, detail: object) -> None:
        lessons = [drill.lesson for drill in self._drills]
        if isinstance(detail, Visit) and detail.exercise in lessons:
            self._topics.highlighted = lessons.index(detail.exercise) + 1

    def on_option_list_option_highlighted(self) -> None:
        self.action_next()

    def action_topic(self, step: int) -> None:
        topics = self._topics
        topics.highlighted = ((topics.highlighted or 0) + step) % topics.option_count

    def action_next(self) -> None:
        topic, rng = self._topics.highlighted, self.study.rng
        with reporting(self.app, "This drill is broken"):
            drill = self._drills[topic - 1] if topic else rng.choice(self._drills)
            self._problem, self.lesson = drill.draw(rng), drill.lesson
            self.pane.pose(self._problem)
            self.pane.border_title = look.text(drill.title)
            self.query_one(SideLesson).show(drill.lesson)
            self._show_tally()

    def submit(self) -> None:
        self._count(self.pane.settle_problem(self._problem))

    def action_give_up(self) -> None:
        self._count(self.pane.settle_problem(self._problem, gave_up=True))

    def _count(self, right: bool) -> None:
        progress = self.study.progress
        self._asked, self._right = self._asked + 1, self._right + right
        streak = self._streak = self._streak + 1 if right else 0
        progress.update(lambda now: setattr(now, "best_streak", max(now.best_streak, streak)))
        if not right:
            progress.rate(self._problem.card_id, "again")
        progress.save()
        self._show_tally()

    def _show_tally(self) -> None:
        best = self.study.progress.now.best_streak
        self.pane.border_subtitle = (
            f"{self._right} of {self._asked} right · streak {self._streak} · best {best}"
        )
