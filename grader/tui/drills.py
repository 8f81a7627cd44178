"""Endless drills: a typed answer, and then the working."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static

from grader.quiz.drills import load_drills
from grader.tui import look
from grader.tui.controls import Field
from grader.tui.frame import Keys, StudyScreen, reporting
from grader.tui.lesson import SideLesson
from grader.tui.study import Study


class DrillScreen(StudyScreen):
    CSS_PATH = look.styles("forms", "prose", "questions")
    ABOUT = (
        "Each question has fresh numbers, and none carries marks. Type a number as you would "
        "write it: 0.746, 0,746, .746 and 3/4 are all read."
    )
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "answer", "Check", tooltip="Check your answer, then go on"),
        Binding("enter", "next", "Next"),
        Binding("down", "topic(1)", "Topic", key_display="↑↓", tooltip="Change the topic"),
        Binding("up", "topic(-1)", show=False),
        Binding("ctrl+g", "give_up", "Show me", tooltip="Give up, and see the working"),
        Binding("ctrl+l", "lesson", "Lesson", tooltip="Read the lesson on this question"),
        Binding("escape", "back", "Home", tooltip="Go home"),
    ]

    def __init__(self, study: Study) -> None:
        super().__init__(study, "Drills")
        self._drills = load_drills(study.course)
        self._drill = self._drills[0]
        self._problem = self._drill.draw(study.rng)
        self._solved = False
        self._asked = self._right = self._streak = 0
        titles = ["A bit of everything", *(drill.title for drill in self._drills)]
        self._topics = OptionList(*map(look.text, titles), id="topics", classes="pane")
        self._input = Field(commands="?")
        self._feedback = Static(id="feedback")

    def body(self) -> ComposeResult:
        self._topics.border_title, self._topics.can_focus = "Topic", False
        parts = Static(id="asks"), self._input, self._feedback
        question = VerticalScroll(*parts, id="question", classes="pane", can_focus=False)
        yield Horizontal(Vertical(self._topics, question), SideLesson(self.study.course))

    def on_option_list_option_highlighted(self) -> None:
        self.action_next()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "answer": not self._solved,
            "give_up": not self._solved,
            "next": self._solved,
            "lesson": self._drill.lesson is not None,
        }.get(action, True)

    def action_topic(self, step: int) -> None:
        topics = self._topics
        topics.highlighted = ((topics.highlighted or 0) + step) % topics.option_count

    def action_next(self) -> None:
        topic, rng = self._topics.highlighted, self.study.rng
        with reporting(self.app, "This drill is broken"):
            drill = self._drills[topic - 1] if topic else rng.choice(self._drills)
            self._drill, self._problem, self._solved = drill, drill.draw(rng), False
            self.query_one("#asks", Static).update(look.text(self._problem.question, "bold"))
            self._input.value, self._input.placeholder = "", f"Type {self._problem.form}"
            self.query_one(SideLesson).show(drill.lesson)
            self._show(look.BLANK)

    def action_answer(self) -> None:
        try:
            right = self._problem.accepts(self._input.value)
        except ValueError as error:
            cause = error if self._input.value.strip() else f"type {self._problem.form}"
            self._show(look.text(f"! Try again: {cause}.", look.WARN))
        else:
            self._settle(right, look.verdict(right) + "  ")

    def action_give_up(self) -> None:
        self._settle(False, look.BLANK)

    def action_lesson(self) -> None:
        if self._drill.lesson:
            self.open(self._drill.lesson)

    def _settle(self, right: bool, heading: Content) -> None:
        self._solved = True
        self._asked, self._right = self._asked + 1, self._right + right
        streak = self._streak = self._streak + 1 if right else 0
        self.study.progress.update(
            lambda now: setattr(now, "best_streak", max(now.best_streak, streak))
        )
        self.study.progress.save()
        heading += look.text("" if right else f"The answer is {self._problem.solution}.")
        self._show(look.lines(heading, look.text(self._problem.working)))
        self.call_after_refresh(self.query_one("#question").scroll_end, animate=False)

    def _show(self, feedback: Content) -> None:
        self._feedback.update(feedback)
        pane, best = self.query_one("#question"), self.study.progress.now.best_streak
        pane.border_title = look.text(self._drill.title)
        pane.border_subtitle = (
            f"{self._right} of {self._asked} right · streak {self._streak} · best {best}"
        )
        self.refresh_bindings()
