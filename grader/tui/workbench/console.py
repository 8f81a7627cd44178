"""A Python prompt on the learner's module, and a run of that module as a script."""

import codeop
import threading
import warnings
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from grader.course import Exercise
from grader.text import listed
from grader.tui import look
from grader.tui.controls import Field
from grader.tui.screen import Keys, StudyScreen
from grader.tui.study import Study
from grader.tui.workbench.results import printed_text
from grader.workspace.exploring import Opener, Output, Prompt, run_script
from grader.workspace.failing_call import FailingCall
from grader.workspace.live import Event, FilesChanged, Request

_MOST_ENTRIES = 60
_LONGEST_LINE = 10_000


class _Line(Field):
    def on_paste(self, event: events.Paste) -> None:
        """Textual's own would keep only the first line."""
        if len(lines := event.text.splitlines()) > 1:
            event.prevent_default()
            before = self.value[: min(self.selection)]
            self.value = ""
            assert isinstance(self.screen, ConsoleScreen)
            self.screen.take(before + "\n".join(lines) + "\n")


class ConsoleScreen(StudyScreen):
    """Output above a line of input."""

    CSS_PATH = look.styles("forms", "workbench")
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "enter", "Run", tooltip="Send the line"),
        Binding("ctrl+c", "stop", "Stop", tooltip="Stop code that is still running"),
        Binding("escape", "back", "Back", tooltip="Go back"),
        Binding("f1", "app.help", "Help"),
    ]

    def __init__(
        self, study: Study, exercise: Exercise, heading: str, first_line: str = ""
    ) -> None:
        super().__init__(study, f"{exercise.title}: {heading}")
        self.exercise = exercise
        self.entries: list[Content] = []
        self.line, self.sign = _Line(first_line), Static()
        self.line.max_length = _LONGEST_LINE
        self._log = Static()
        self._pane = VerticalScroll(id="console", classes="pane", can_focus=False)
        self._stop = threading.Event()
        self._running_now = 0

    def body(self) -> ComposeResult:
        with self._pane:
            yield self._log
            yield Static(id="block")
            yield HorizontalGroup(self.sign, self.line, id="line")

    @property
    def is_typing(self) -> bool:
        return True

    def take(self, text: str) -> None:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "stop" or self._running_now > 0

    def on_unmount(self) -> None:
        self._stop.set()

    def action_enter(self) -> None:
        text, self.line.value = self.line.value, ""
        self.take(text)

    def action_stop(self) -> None:
        self._stop.set()
        self._stop = threading.Event()

    def run_code(self, work: Callable[[Opener], Output], show: Callable[[Output], None]) -> None:
        def finish(result: Output | str) -> None:
            self._running_now -= 1
            show(Output(error=result) if isinstance(result, str) else result)
            self.redraw()

        self._running_now += 1
        self.study.checker.request(
            Request(self.exercise.id, work, partial(self.call_later, finish), self._stop)
        )
        self.redraw()

    def redraw(self) -> None:
        del self.entries[:-_MOST_ENTRIES]
        self._log.update(look.lines(*self.entries))
        self._pane.border_subtitle = "running… ctrl+c stops" if self._running_now else ""
        self._pane.scroll_end(animate=False)
        self.refresh_bindings()


class PromptScreen(ConsoleScreen):
    ABOUT = (
        "This is Python, with your module's names, np, and the arguments of the selected failing "
        "call. It runs as the checks do, with their limits, so an endless loop is stopped. For a "
        "debugger, put breakpoint() in your code and run `grader try` with the exercise's name."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding(
            "up",
            "recall(-1)",
            "History",
            key_display="↑↓",
            priority=True,
            tooltip="Bring back an earlier line",
        ),
        Binding("down", "recall(1)", show=False, priority=True),
        Binding("tab", "indent", show=False),
    ]

    def __init__(self, study: Study, exercise: Exercise, call: FailingCall) -> None:
        super().__init__(study, exercise, "try it", "" if "\n" in call.source else call.source)
        self._call, self._prompt = call, Prompt(call)
        self._history = study.prompt_history
        self._recalled = len(self._history)
        self._block: list[str] = []

    def on_mount(self) -> None:
        call = self._call
        self._pane.border_title = "Python"
        loaded = f"exercises/{self.exercise.id}.py is loaded"
        loaded += f", with {listed(call.names, 20)}." if call.names else "."
        self.entries += [look.text(loaded, look.MUTED), *map(_echo, call.setup)]
        self._show_sign()
        self._run("")

    def on_unmount(self) -> None:
        self._close()

    def on_checker_event(self, event: Event) -> None:
        if isinstance(event, FilesChanged):
            self._close()
            self.entries.append(look.text("Your files changed, so this starts afresh.", look.WARN))
            self._run("")

    def take(self, text: str) -> None:
        if text.strip() in ("exit", "exit()", "quit", "quit()") and not self._block:
            self.action_back()
            return
        self._history += (line for line in text.split("\n") if line.strip())
        self._recalled = len(self._history)
        self._block.append(text if text.strip() else "")
        source = "\n".join(self._block)
        if "\n" in text or _is_complete(source):
            self._block = []
            self._run(source)
        else:
            indent = text[: len(text) - len(text.lstrip())]
            self.line.insert_text_at_cursor(indent + "    " * text.rstrip().endswith(":"))
        self._show_sign()

    def action_recall(self, step: int) -> None:
        self._recalled = min(max(self._recalled + step, 0), len(self._history))
        self.line.value = [*self._history, ""][self._recalled]
        self.line.action_end()

    def action_indent(self) -> None:
        self.line.insert_text_at_cursor("    ")

    def action_stop(self) -> None:
        super().action_stop()
        self._close()
        self.entries.append(look.text("The names that you made here are gone.", look.WARN))

    def _run(self, source: str) -> None:
        # Each output goes below its own line, even if more lines are sent before it comes.
        entry = _echo(source.rstrip()) if source.strip() else look.BLANK

        def show(output: Output) -> None:
            parts = [part for part in (entry, *_output(output)) if part.plain]
            at = next((n for n, e in enumerate(self.entries) if e is entry), len(self.entries))
            self.entries[at : at + 1] = parts

        self.entries += [entry] if entry.plain else []
        self.run_code(partial(self._prompt.run, source=source), show)

    def _close(self) -> None:
        close = self._prompt.close
        self.study.checker.request(Request(self.exercise.id, lambda _: close()))

    def _show_sign(self) -> None:
        waiting = [_echo("\n".join(self._block))] if self._block else []
        self.query_one("#block", Static).update(look.lines(*waiting))
        self.query_one("#block").display = bool(waiting)
        self.sign.update(look.text("... " if self._block else ">>> ", look.KEY))
        self.redraw()


class ScriptScreen(ConsoleScreen):
    ABOUT = (
        "Your file runs as `python` would run it, with the limits of a check. A line that you "
        "type is added to its input, and it runs again from the start. If the selected failure "
        "ran it as a script, it starts with that check's arguments and input."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("f5", "restart", "Again", tooltip="Run it again, with no input"),
    ]

    def __init__(self, study: Study, exercise: Exercise, call: FailingCall) -> None:
        super().__init__(study, exercise, "run as a script")
        self._argv, self._stdin = call.argv, call.stdin

    def on_mount(self) -> None:
        command = self._argv or (f"{self.exercise.id}.py",)
        self._pane.border_title = look.text(" ".join(["python", *command]))
        self.sign.update(look.text("input: ", look.KEY))
        self._run()

    def on_checker_event(self, event: Event) -> None:
        if isinstance(event, FilesChanged):
            self._run()

    def take(self, text: str) -> None:
        self._stdin += text.removesuffix("\n").encode(errors="replace") + b"\n"
        self._run()

    def action_restart(self) -> None:
        self._stdin = b""
        self._run()

    def _run(self) -> None:
        typed = self._stdin.decode(errors="replace").splitlines()

        def show(output: Output) -> None:
            self.entries = [look.text(f"input: {line}", look.MUTED) for line in typed]
            if output.needs_input:
                output.error = ""
            self.entries += _output(output)
            if output.needs_input:
                self.entries.append(look.text("It is waiting for a line of input.", look.WARN))
            elif output.exit_code is not None:
                silent = "" if output.printed else " It printed nothing."
                ended = f"It ended with exit code {output.exit_code}.{silent}"
                self.entries.append(look.text(ended, look.MUTED))

        self.action_stop()
        self.run_code(partial(run_script, argv=self._argv, stdin=self._stdin), show)


def _is_complete(source: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            return codeop.compile_command(source) is not None
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
            return True  # running it shows the error


def _echo(source: str) -> Content:
    signed = (
        look.text("... " if number else ">>> ", look.KEY) + look.text(line)
        for number, line in enumerate(source.split("\n"))
    )
    return look.lines(*signed)


def _output(output: Output) -> list[Content]:
    parts = printed_text(output.printed), look.text(output.error.strip(), look.BAD)
    return [part for part in parts if part.plain]
