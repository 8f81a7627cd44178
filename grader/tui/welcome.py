"""The first screen outside a workspace: it offers to create one."""

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalScroll
from textual.widgets import Button, Checkbox, Static

from grader.course import Course
from grader.errors import UsageError
from grader.text import counted, listed
from grader.tui import look
from grader.tui.base import BaseApp
from grader.tui.controls import Field
from grader.tui.screen import KeyBar, Keys
from grader.workspace import Workspace, create_workspace, edited_stubs
from grader.workspace.workspace import DEFAULT_FOLDER


class WelcomeApp(BaseApp[Workspace]):
    CSS_PATH = look.styles("app", "forms")
    AUTO_FOCUS = "Input"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "create", "Create the workspace"),
        Binding("escape", "quit", "Not now"),
    ]

    def __init__(self, course: Course, clone: Course) -> None:
        super().__init__()
        self._course = course
        self._edited = {name: clone.stub_path(name) for name in edited_stubs(clone)}
        self._carry_over = Checkbox(
            look.text(f"Copy in your work on {listed(self._edited, 3)}"), True, compact=True
        )

    def compose(self) -> ComposeResult:
        course = self._course
        counts = [(len(course.exercises), "exercise", ""), (len(course.quizzes), "quiz", "quizzes")]
        holds = " and ".join(counted(*count) for count in counts if count[0])
        self.screen.add_class("dialog")
        with VerticalScroll(classes="card", can_focus=False) as card:
            card.border_title = "Welcome"
            yield Static(
                look.paragraphs(
                    look.text(course.title, f"bold {look.FOCUS}"),
                    look.text(
                        f"This course has {holds}. You work in a folder of your own, a workspace, "
                        "which holds your code and answers as plain files."
                    ),
                    look.text("Where should it go?", "bold"),
                )
            )
            yield Field(DEFAULT_FOLDER.name)
            if self._edited:
                yield self._carry_over
            yield Static(id="feedback")
            with HorizontalGroup(classes="buttons"):
                button = Button("Create (enter)", action="app.create", compact=True)
                button.can_focus = False
                yield button
        yield KeyBar()

    def action_create(self) -> None:
        course, typed = self._course, self.query_one(Field).value.strip()
        carried = self._edited if self._carry_over.value else {}
        try:
            folder = Path(typed).expanduser() if typed else DEFAULT_FOLDER
            self.exit(create_workspace(folder, course, carried))
        except (UsageError, OSError, RuntimeError, ValueError) as error:
            self.query_one("#feedback", Static).update(look.text(f"! {error}", look.BAD))
