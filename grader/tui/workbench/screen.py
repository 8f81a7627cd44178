"""One exercise: its lesson beside the code and live results."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget

from grader.course import Exercise
from grader.course.stubs import without_marks
from grader.results import ItemResult
from grader.text import counted, printable
from grader.tui import look
from grader.tui.controls import TextPane
from grader.tui.dialogs import Choice
from grader.tui.lesson import LessonPane
from grader.tui.screen import Keys, Place, reporting, tell
from grader.tui.search import Words
from grader.tui.study import Study
from grader.tui.workbench.backups import BackupScreen
from grader.tui.workbench.editor import CodeView
from grader.tui.workbench.module_editor import ModuleEditor
from grader.tui.workbench.results import headline, printed_text, result_text
from grader.tui.workbench.tools import TOOL_KEYS, ExerciseScreen
from grader.workspace.backups import backups_of
from grader.workspace.live import Advising, Checked, CheckError, Checking, Event, FilesChanged

_SLOW_SECONDS = 0.8
"""A quicker check is not announced, which would only make the screen flicker."""
_ADVICE_SECONDS = 0.25
"""How long the marks wait for their advice, so that the two are usually drawn together."""
_RESULT_FIRST_SECONDS = 0.12
"""Redrawing the editor after a save made elsewhere would hold up the check of that save."""
_STILL_RUNNING = (
    "The check is still running. If your code is stuck in a loop, it will be stopped and you "
    "will be shown where. A save starts the check again."
)
_NOT_SAVED = "! Your latest changes are not saved, so not checked: press e, then ctrl+s."


class Workbench(ExerciseScreen):
    CSS_PATH = look.styles("prose", "workbench")
    ABOUT = (
        "Write here, or in any editor: each save is checked at once. "
        "Whatever your code prints is shown below the results."
    )
    AUTO_FOCUS = "#lesson"
    BINDINGS: ClassVar[Keys] = [
        Binding("e", "edit", "Edit", tooltip="Edit here, at the failing line if there is one"),
        Binding("enter", "inspect", "Details", tooltip="See the selected failure in full"),
        *TOOL_KEYS,
        Binding("ctrl+s", "save", "Save and check", tooltip="Save, and so check"),
        Binding("escape", "stop_editing", "Save and leave", tooltip="Save, and leave the editor"),
        Binding("o", "open_outside", show=False, tooltip="Edit in your own editor"),
        Binding("h", "hint", "Hint", tooltip="Open the next hint"),
        Binding("s", "solution", "Solution", tooltip="Compare with the reference solution"),
        Binding("s", "early_solution", show=False),
        Binding("r", "recheck", show=False, tooltip="Check again"),
        Binding("x", "reset", show=False, tooltip="Start again from the stub, keeping a backup"),
        Binding("b", "backups", show=False, tooltip="Browse the backups, and restore one"),
        Binding("n", "step(1)", "Next", tooltip="Go to the next exercise"),
        Binding("p", "step(-1)", show=False, tooltip="Go to the previous exercise"),
        Binding("z", "zoom", show=False, tooltip="Let this pane fill the screen, or shrink it"),
        Binding("escape", "back", "Back", tooltip="Go back"),
        Binding("f1", "help", "Help"),
        Binding("q", "app.quit", show=False),
    ]

    def __init__(self, study: Study, exercise: Exercise, related: Sequence[Place]) -> None:
        super().__init__(study, exercise, related)
        self._asked_for_solution = self._says_unsaved = False
        opened = study.progress.now.hints.get(exercise.id, 0)
        self._lesson = LessonPane(study.course.lesson(exercise.id), opened, related)
        self._editor = ModuleEditor(study.module(exercise.id))
        self._results = TextPane("results")
        self._printed = TextPane("printed")
        self._solution = CodeView("", id="solution", read_only=True)

    def body(self) -> ComposeResult:
        self._solution.border_title = "Reference solution"
        with Horizontal(id="bench"):
            yield Vertical(self._lesson, self._solution, id="reading")
            with Vertical(id="working"):
                yield self._editor
                yield Vertical(self._results, self._printed, id="outcome")

    @property
    def focus_chain(self) -> list[Widget]:
        """Tab passes over the editor, where the next tab would change the code."""
        return [widget for widget in super().focus_chain if widget is not self._editor]

    @property
    def is_typing(self) -> bool:
        return self.focused is self._editor

    def go_to(self, detail: object) -> None:
        if isinstance(detail, Words):
            self.call_after_refresh(self._lesson.scroll_to_words, detail)

    def on_mount(self) -> None:
        self.study.checker.prefer(self.exercise.id)
        self.set_timer(_SLOW_SECONDS, self._show_if_busy)
        self.show_results()

    def on_screen_resume(self) -> None:
        self._editor.follow_disk()
        self.show_results()

    def ready_to_run(self) -> bool:
        return self._editor.save()

    def on_descendant_focus(self) -> None:
        if self.focused is not self._editor:
            self.remove_class("-editing")
        is_current = self.exercise.id not in self.study.checking
        if self._says_unsaved or (is_current and self._result and self._result.status != "failed"):
            self.show_results()  # the keys that it names depend on the focus
        elif is_current:
            self._show_position()

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if event.widget is self._editor:
            self._editor.save_unless_in_conflict()
            if self._editor.module.unsaved:
                self.show_results()

    def on_checker_event(self, event: Event) -> None:
        match event:
            case FilesChanged():
                self.set_timer(_RESULT_FIRST_SECONDS, self._editor.follow_disk)
            case Checking(self.exercise.id):
                self.set_timer(_SLOW_SECONDS, self._show_if_busy)
            case Advising(Checked(ItemResult(id=self.exercise.id))):
                self.set_timer(_ADVICE_SECONDS, self._show_marks_early)
            case Checked(ItemResult(id=self.exercise.id)) | CheckError(self.exercise.id):
                if self._passed:
                    self._editor.module.keep_this_version()
                self.show_results()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        editing = self.is_typing
        return {
            "save": editing,
            "stop_editing": editing,
            "help": editing,
            "back": not editing,
            "hint": not self._passed
            and (self._lesson.has_hints or self.study.course.has_solutions),
            "inspect": bool(self.failures and self.failures.checks) and not editing,
            "solution": self._can_compare,
        }.get(action, super().check_action(action, parameters))

    def action_edit(self) -> None:
        self.minimize()
        self.add_class("-editing")
        self.set_focus(self._editor)
        self._place_cursor()

    def action_save(self) -> None:
        if self._editor.save():
            self._editor.write_if_missing()
            self.action_recheck()

    def action_stop_editing(self) -> None:
        self._leave_editor()
        self._editor.save()

    async def action_help(self) -> None:
        """In the editor, where `?` would be typed, the footer offers F1."""
        await self.app.run_action("help")

    def action_open_outside(self) -> None:
        if self._editor.save():
            self._place_cursor()
            self._editor.open_outside()

    async def action_hint(self) -> None:
        self.minimize()
        self.remove_class("-editing")
        was_last = not self._lesson.hints_left
        await self._lesson.open_hint()
        if was_last:
            self._offer_solution()
            return
        name, opened = self.exercise.id, self._lesson.open_hints
        self.study.progress.update(lambda progress: progress.hints.update({name: opened}))
        self.study.progress.save()

    def action_solution(self) -> None:
        with reporting(self.app, "The solution can't be shown"):
            source = without_marks(self.study.course.solution(self.exercise.id))
            self.minimize()
            self.toggle_class("-comparing")
            self.call_after_refresh(self._compare, printable(source))
            self._leave_editor()

    def action_early_solution(self) -> None:
        if self.study.course.has_solutions and (left := self._lesson.hints_left):
            hints = counted(left, "more hint")
            tell(self.app, f"The solution opens after a pass, or after the hints: h opens {hints}.")
        else:
            self._offer_solution()

    def action_select(self, index: int) -> None:
        if self.failures and self.failures.checks:
            self.failures.select(index)
            self.show_results()

    def action_inspect(self) -> None:
        from grader.tui.workbench.failure import FailureScreen  # loads NumPy

        self.app.push_screen(FailureScreen(self.study, self.exercise, self.related))

    def action_backups(self) -> None:
        editor = self._editor
        if backups := backups_of(self.study.workspace, editor.module.path.name):
            self.app.push_screen(BackupScreen(self.study, editor.file, backups, editor.restore))
        else:
            tell(self.app, f"There is no backup of {editor.file} yet.")

    def action_recheck(self) -> None:
        self._results.border_subtitle = "checking…"
        self.study.checker.recheck(self.exercise.id)

    def action_reset(self) -> None:
        self._editor.ask_to_reset()

    def action_step(self, step: int) -> None:
        items = self.study.items
        position = items.index(self.exercise) + step
        if 0 <= position < len(items):
            self.open(items[position].id, instead=True)
        else:
            super().action_back()

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            self.maximize(self.focused, container=False)

    def action_back(self) -> None:
        if self.has_class("-comparing"):
            self.action_solution()
        else:
            super().action_back()

    @property
    def _result(self) -> ItemResult | None:
        outcome = self.study.outcomes.get(self.exercise.id)
        return outcome if isinstance(outcome, ItemResult) else None

    @property
    def _passed(self) -> bool:
        return self._result is not None and self._result.status == "passed"

    @property
    def _can_compare(self) -> bool:
        return (self._passed or self._asked_for_solution) and self.study.course.has_solutions

    def _leave_editor(self) -> None:
        self.set_focus(self._solution if self.has_class("-comparing") else self._lesson)
        self.remove_class("-editing")

    def _offer_solution(self) -> None:
        def show() -> None:
            self._asked_for_solution = True
            self.remove_class("-comparing")
            self.action_solution()
            self.refresh_bindings()

        no_hints = "There are no more hints" if self._lesson.has_hints else "This has no hints"
        if not self.study.course.has_solutions:
            tell(self.app, f"{no_hints}, and a learner's kit holds no solutions.")
            return
        question = (
            f"{no_hints}. You can read the reference solution beside your code. It "
            "costs no marks, but you will remember more if you then close it and write your own."
        )
        self.app.push_screen(Choice("Show the solution?", question, {"y": ("Show it", show)}))

    def _compare(self, source: str) -> None:
        """Text is wrapped as it is loaded, so this waits until the panes have their sizes."""
        self._solution.load_text(source)
        for pane in (self._solution, self._editor):
            pane.scroll_end(animate=False, x_axis=False)

    def _place_cursor(self) -> None:
        """Go to what needs work, unless the cursor has been there since the last result."""
        line = self.failures.line_in(self._editor.file) if self.failures else None
        if (self._result, line) != self._editor.cursor_placed_for:
            is_stub = self._result is not None and self._result.status == "not_started"
            self._editor.go_to_work(line, is_stub=is_stub)
        self._editor.cursor_placed_for = self._result, line

    def _show_marks_early(self) -> bool:
        if marks := self.study.advising.get(self.exercise.id):
            self.study.show(marks)
            self.show_results()
            self.refresh_totals()
        return marks is not None

    def _show_if_busy(self) -> None:
        if self.exercise.id in self.study.checking and not self._show_marks_early():
            self._results.show(look.text(_STILL_RUNNING, look.WARN), "Checking…")

    def show_results(self) -> None:
        outcome, result = self.study.outcomes.get(self.exercise.id), self._result
        if failures := self.failures:
            shown = result_text(failures, self._ways_on(failures.result))
        elif isinstance(outcome, CheckError):
            shown = look.text(f"! Your code could not be checked.\n{outcome.message}", look.WARN)
            shown = look.paragraphs(shown, look.key_hint("r", "tries again"))
        else:
            shown = look.text("Checking…", look.MUTED)
        self._says_unsaved = self._editor.module.unsaved and not self.is_typing
        if self._says_unsaved:  # a narrow screen hides the editor, which says so too
            shown = look.paragraphs(look.text(_NOT_SAVED, look.WARN), shown)
        self._results.show(shown, headline(result) if result else "Results")
        self._show_position()
        title, printed = failures.printed() if failures else ("", "")
        self._printed.display = bool(printed)
        self._printed.show(printed_text(printed), title)
        if self.has_class("-comparing") and not self._can_compare:
            self.remove_class("-comparing")
        self.refresh_bindings()

    def _show_position(self) -> None:
        position = self.failures.position if self.failures and self.failures.checks else ""
        if self.exercise.id in self.study.advising:
            position = "looking for the cause…"
        self._results.border_subtitle = position.strip("← →") if self.is_typing else position

    def _ways_on(self, result: ItemResult) -> Content:
        passed = result.status == "passed"
        if self.focused is self._editor:
            leave = look.key_hint("esc", "leaves the editor, to go on or to compare")
            return leave if passed else look.key_hint("ctrl+s", "saves and checks")
        if passed:
            go_on = look.key_hint("n", "go on")
            compare = look.key_hint("s", "compare with the reference")
            return look.lines(go_on, compare) if self._can_compare else go_on
        return look.lines(
            look.key_hint("e", "write your answer here"),
            look.key_hint("o", "or in your own editor"),
            look.text(f"Each save of {self._editor.file} is checked at once.", look.MUTED),
        )
