"""Browses the backups of one module, and restores one."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from grader.tui import look
from grader.tui.controls import Menu
from grader.tui.dialogs import Choice
from grader.tui.screen import Keys, StudyScreen, reporting
from grader.tui.study import Study
from grader.tui.workbench.editor import CodeView
from grader.workspace.backups import Backup
from grader.workspace.editing import editable_text


class BackupScreen(StudyScreen):
    CSS_PATH = look.styles("workbench")
    ABOUT = (
        "The app keeps a version that passed or was written elsewhere before it saves over it, "
        "and whatever a reset or a restore replaces. They are plain files in .grader/backups."
    )
    AUTO_FOCUS = "#versions"
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "restore", "Restore", tooltip="Bring this version back"),
        Binding("escape", "back", "Back", tooltip="Go back"),
    ]

    def __init__(
        self, study: Study, file: str, backups: Sequence[Backup], restore: Callable[[bytes], None]
    ) -> None:
        super().__init__(study, f"Backups of {file}")
        self._backups, self._restore = backups, restore
        times = (f"{backup.made:%d %b %H:%M:%S}" for backup in backups)
        self._list = Menu(*times, id="versions", classes="pane")
        self._code = CodeView("", id="version", read_only=True)

    def body(self) -> ComposeResult:
        self._list.border_title = "Newest first"
        yield Horizontal(self._list, self._code)

    def on_option_list_option_highlighted(self) -> None:
        self._code.border_title = look.text(self._chosen.path.name)
        self._code.load_text("")
        with reporting(self.app, "This backup can't be read"):
            text, problem = editable_text(self._chosen.path.read_bytes())
            self._code.load_text(text or (problem and f"# It {problem}."))

    def action_restore(self) -> None:
        question = "This version takes the place of your code, which is kept as another backup."
        self.app.push_screen(Choice("Restore?", question, {"y": ("Restore", self._bring_back)}))

    @property
    def _chosen(self) -> Backup:
        return self._backups[self._list.highlighted or 0]

    def _bring_back(self) -> None:
        with reporting(self.app, "This backup can't be read"):
            self._restore(self._chosen.path.read_bytes())
            self.action_back()
