"""The app: moves between screens, and passes the checker's events on to them.

Dialogs and the palette are imported on first use, since their widgets would delay the first frame.
"""

import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from textual.binding import Binding
from textual.message import Message
from textual.screen import Screen

from grader.course import Quiz
from grader.errors import GraderError
from grader.tui import look
from grader.tui.base import BaseApp
from grader.tui.home import Home
from grader.tui.places import places, quiz_screen
from grader.tui.screen import Keys, Open, Place, StudyScreen, reporting, tell, warn
from grader.tui.study import Study
from grader.workspace import Workspace
from grader.workspace.answers import DamagedAnswers
from grader.workspace.editing import ChangedOnDisk, OpenModule
from grader.workspace.live import Event, FilesChanged, Idle


@dataclass
class CheckerMessage(Message):
    event: Event


class GraderApp(BaseApp[None]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[Keys] = [
        Binding("ctrl+p", "search", show=False, tooltip="Search commands, exercises and lessons"),
        Binding("question_mark", "help", "Help", tooltip="Show the keys of this screen"),
        Binding("f1", "help", "Help", show=False),
        Binding("ctrl+t", "toggle_theme", "Light or dark", show=False, tooltip="Switch the theme"),
    ]

    def __init__(self, workspace: Workspace, seed: int | None, start: Place | None = None) -> None:
        super().__init__()
        self.study = Study(
            workspace,
            seed,
            lambda event: self.post_message(CheckerMessage(event)),
            partial(warn, self),
        )
        self.places = places(workspace.course)
        self._start = start
        if not self.no_color and self.study.progress.now.theme in self.available_themes:
            self.theme = self.study.progress.now.theme

    def get_default_screen(self) -> Screen[None]:
        return Home(self.study, self.places)

    def on_mount(self) -> None:
        self.watch(self, "theme", self._remember_theme, init=False)
        if self._start:
            self._open(self._start)

    def on_ready(self) -> None:
        self.study.checker.start()  # not before the first frame, which its imports would delay

    def input_arrived(self) -> None:
        self.study.checker.give_way()

    def on_unmount(self) -> None:
        self.study.checker.close()
        self.study.progress.save()

    def on_checker_message(self, message: CheckerMessage) -> None:
        self.study.take_in(message.event)
        if isinstance(message.event, FilesChanged) and message.event.answers:
            with reporting(self, "Your answers can't be scored"):
                self.study.read_answers()
        elif isinstance(message.event, Idle):
            self.call_after_refresh(self.study.progress.save)
        for screen in self.screen_stack:
            if isinstance(screen, StudyScreen) and screen.is_mounted and screen.is_running:
                screen.refresh_totals()
                screen.on_checker_event(message.event)

    def on_open(self, message: Open) -> None:
        if message.origin is self.screen:  # a double click asks twice
            self._open(self.places[message.place], message.detail, instead=message.instead)

    def action_search(self) -> None:
        from grader.tui.search import main_palette

        if isinstance(self.screen, StudyScreen):
            self.push_screen(main_palette(self.screen, self.places, self._jump))

    def action_help(self) -> None:
        from grader.tui.dialogs import HelpDialog

        if isinstance(self.screen, StudyScreen):
            self.push_screen(HelpDialog(self.screen))

    def action_toggle_theme(self) -> None:
        if not self.no_color:
            self.theme = (look.LIGHT if self.current_theme.dark else look.DARK).name

    async def action_quit(self) -> None:
        from grader.tui.dialogs import Choice

        problems = list(filter(None, map(_save_or_say_why, self.study.modules.values())))
        if not problems:
            self.exit()
            return
        question = "\n".join(problems)
        self.clear_notifications()  # they would cover the question
        self.push_screen(Choice("Quit?", question, {"y": ("Quit anyway", self.exit)}))

    def _open(self, place: Place, detail: object = None, *, instead: bool = False) -> None:
        with reporting(self, f"{place.title} can't be opened"):
            try:
                screen = place.screen(self.study)
            except DamagedAnswers as error:
                self._offer_fresh_answers(place, error)
                return
            if instead:
                self.switch_screen(screen)
            else:
                self.push_screen(screen)
            if detail is not None:
                screen.call_later(screen.go_to, detail)
            if len(self.screen_stack) == 2:  # not for a look at a lesson during a quiz
                self.study.progress.update(lambda progress: setattr(progress, "place", place.id))
                self.call_after_refresh(self.study.progress.save)

    async def _jump(self, place: Place, detail: object = None) -> None:
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        self._open(place, detail)

    def _offer_fresh_answers(self, place: Place, error: DamagedAnswers) -> None:
        from grader.tui.dialogs import Choice

        def start_afresh() -> None:
            with reporting(self, "The file can't be set aside"):
                tell(self, f"The old file is now {self.study.sheet.set_aside()}.")
                self._open(place)

        question = (
            f"{error}\n\nTo keep your answers, cancel and mend the file in an editor. "
            "Or move it to the backups, and answer the questions afresh."
        )
        choices = {"y": ("Start afresh", start_afresh)}
        self.push_screen(Choice("Your answers can't be read", question, choices))

    def _remember_theme(self, theme: str) -> None:
        self.study.progress.update(lambda progress: setattr(progress, "theme", theme))
        self.study.progress.save()


def run_app(workspace: Workspace, start: str = "", *, interview: bool = False) -> int:
    """`start` names a place to open at once. Gives the exit code."""
    place = places(workspace.course).get(start) if start else None
    if place and interview and isinstance(place.item, Quiz):
        place = replace(place, screen=partial(quiz_screen, place.item, interview=True))
    app = GraderApp(workspace, None, place)
    # Each turn of the screen's loop would otherwise wait 5 ms for a busy checker's thread.
    sys.setswitchinterval(0.0005)
    # The app and a running check each swap the streams, and may put them back in the wrong order.
    with redirect_stdout(sys.stdout), redirect_stderr(sys.stderr), closing(app.study.checker):
        app.run()
    return 3 if app.return_code else 0


def _save_or_say_why(module: OpenModule) -> str | None:
    name = module.path.name
    try:
        module.save()
    except ChangedOnDisk:
        return f"{name} has also changed on disk. Your text is kept in .grader/drafts."
    except (OSError, GraderError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return f"{name} could not be saved: {cause}. If you quit, your changes may be lost."
    return None
