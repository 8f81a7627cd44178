"""Steps through the learner's code on a failing call, forwards and backwards."""

import threading
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.highlight import highlight
from textual.widgets import Static

from grader.course import Exercise
from grader.text import printable
from grader.tui import look
from grader.tui.controls import TextPane
from grader.tui.screen import Keys, StudyScreen
from grader.tui.study import Study
from grader.workspace.exploring import Step, Trace, trace
from grader.workspace.failing_call import FailingCall
from grader.workspace.live import Event, FilesChanged, Request


class TraceScreen(StudyScreen):
    CSS_PATH = look.styles("workbench")
    ABOUT = (
        "Your code has been run on the failing call, and each line recorded. ▶ is the line that "
        "has just run, and the variables are as it left them. ● marks those that it changed, "
        "which come first."
    )
    AUTO_FOCUS = "#variables"
    BINDINGS: ClassVar[Keys] = [
        Binding("right,space", "step(1)", "Step", key_display="←→", tooltip="Go to the next line"),
        Binding("left", "step(-1)", show=False),
        Binding("n", "over", "Over", tooltip="Go on without entering your other functions"),
        Binding("home", "jump(0)", show=False, priority=True, tooltip="Go to the start"),
        Binding("end", "jump(-1)", "Last", priority=True, tooltip="Go to the end, or to the error"),
        Binding("escape", "back", "Back", tooltip="Go back"),
    ]

    def __init__(self, study: Study, exercise: Exercise, call: FailingCall) -> None:
        super().__init__(study, f"{exercise.title}: trace")
        self._exercise, self._call = exercise, call
        self._trace, self._index = Trace([], {}, "Running your code…"), 0
        self._listings: dict[str, list[Content]] = {}
        self._stop = threading.Event()
        self._code = Static(id="listing", classes="pane")
        self._variables = TextPane("variables")

    def body(self) -> ComposeResult:
        yield Container(self._code, self._variables, id="trace")

    def on_mount(self) -> None:
        self._record()
        self._show()

    def on_unmount(self) -> None:
        self._stop.set()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show)

    def on_checker_event(self, event: Event) -> None:
        if isinstance(event, FilesChanged):
            self._record()

    def action_step(self, step: int) -> None:
        self._index = max(0, min(self._index + step, len(self._trace.steps) - 1))
        self._show()

    def action_over(self) -> None:
        depths = [step.depth for step in self._trace.steps[self._index :]]
        later = (ahead for ahead, depth in enumerate(depths) if ahead and depth <= depths[0])
        self.action_step(next(later, len(depths)))

    def action_jump(self, index: int) -> None:
        self._index = index % max(1, len(self._trace.steps))
        self._show()

    def _record(self) -> None:
        work, done = partial(trace, call=self._call), partial(self.call_later, self._take)
        self.study.checker.request(Request(self._exercise.id, work, done, self._stop))

    def _take(self, result: Trace | str) -> None:
        self._trace = Trace([], {}, result) if isinstance(result, str) else result
        self._listings.clear()
        self.action_jump(self._trace.start)

    def _show(self) -> None:
        recorded, pane = self._trace, self._variables
        if not recorded.steps:
            self._code.update(look.text(recorded.note or "None of your lines ran.", look.WARN))
            pane.show(look.BLANK)
            return
        step = recorded.steps[self._index]
        self._code.border_title = look.text(f"{step.file} · {step.function}")
        self._code.border_subtitle = f"step {self._index + 1} of {len(recorded.steps)}"
        self._code.update(self._listing(step))
        is_last, rows = self._index + 1 == len(recorded.steps), []
        if recorded.is_whole_file and not self._index:
            rows.append(look.text("No call was recorded, so this traces your file.", look.WARN))
        if self._index == recorded.start > 0:
            rows.append(look.key_hint("←", "goes back through the calls before this one"))
        if step.outcome:
            colour = look.GOOD if step.outcome.startswith(("returns", "yields")) else look.BAD
            rows.append(look.text(step.outcome, f"bold {colour}"))
        if is_last and recorded.note:
            rows.append(look.text(recorded.note, look.WARN))
        rows += _variable_rows(step, recorded.changed(self._index), pane.size.width - 1)
        pane.show(look.lines(*rows), f"After line {step.line}")

    def _listing(self, step: Step) -> Content:
        if step.file not in self._listings:
            source = printable(self._trace.sources[step.file].replace("\r\n", "\n"))
            coloured = highlight(source, language="python", tab_size=4)
            self._listings[step.file] = coloured.split("\n", allow_blank=True)
        lines, height = self._listings[step.file], max(1, self._code.size.height)
        first = max(0, min(step.line - 1 - height // 2, len(lines) + 1 - height))
        rows = []
        for number, line in enumerate(lines[first : first + height], start=first + 1):
            if number == step.line:
                row = look.text(f"▶{number:3} ", look.KEY) + line
                row = row.stylize("bold on $block-cursor-blurred-background")
                rows += row.fold(max(20, self._code.size.width))
            else:
                rows.append(look.text(f"{number:4} ", look.MUTED) + line)
        return look.lines(*rows)


def _variable_rows(step: Step, changed: set[str], width: int) -> list[Content]:
    """A changed value is shown in full, and any other on one line."""
    names = min(18, max((len(variable.name) for variable in step.variables), default=0))
    kinds = min(18, max((len(variable.kind) for variable in step.variables), default=0))
    rows = []
    for name, kind, value, _ in sorted(step.variables, key=lambda each: each.name not in changed):
        is_new = name in changed
        label = look.text(f"{'●' if is_new else ' '} {name:{names}}  ", look.KEY if is_new else "")
        label += look.text(f"{kind:{kinds}}  ", look.MUTED)
        room, shown = max(10, width - label.cell_length), look.text(value, "bold" if is_new else "")
        first, *rest = (
            shown.wrap(room) if is_new and value else [shown.truncate(room, ellipsis=True)]
        )
        rows += [label + first, *(Content(" " * label.cell_length) + more for more in rest)]
    return rows
