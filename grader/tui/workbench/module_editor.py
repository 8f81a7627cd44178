"""The editor, tied to a module on disk."""

import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from textual.app import SuspendNotSupported

from grader.errors import UsageError
from grader.text import listed
from grader.tui import look
from grader.tui.dialogs import Choice
from grader.tui.screen import reporting, tell, warn
from grader.tui.workbench.editor import Editor
from grader.workspace.editing import ChangedOnDisk, OpenModule, editor_command


class ModuleEditor(Editor):
    def __init__(self, module: OpenModule) -> None:
        super().__init__(module.text, id="editor")
        self.module = module
        self.file = f"exercises/{module.path.name}"
        self._agreed = module.text
        """The text as this editor last gave it to the module, or took it from there."""
        self._draft_failed = False

    def on_mount(self) -> None:
        with reporting(self.app, "Unsaved text can't be recovered"):
            if recovered := self.module.recover():
                tell(self.app, recovered)
        self._show_module()

    def on_text_area_changed(self) -> None:
        self._keep_text()

    def follow_disk(self) -> None:
        self._change("can't be read", self.module.follow_disk)

    def save(self) -> bool:
        """Whether the text is now on disk. If the file has changed too, this asks what to do."""
        try:
            self._change("was not saved", self.module.save)
        except ChangedOnDisk:
            self._ask_which_version()
        return not self.module.unsaved

    def write_if_missing(self) -> None:
        self._change("was not saved", self.module.write_if_missing)

    def save_unless_in_conflict(self) -> None:
        with suppress(ChangedOnDisk):
            self._change("was not saved", self.module.save)

    def ask_to_reset(self) -> None:
        question = f"{self.file} goes back to its stub. Your code is kept in .grader/backups."
        reset = partial(self._change, "was not reset", self.module.reset)
        self.app.push_screen(Choice("Start again?", question, {"y": ("Reset", reset)}))

    def restore(self, content: bytes) -> None:
        self._change("was not restored", partial(self.module.replace, content))

    def open_outside(self) -> None:
        self.write_if_missing()
        with reporting(self.app, "Your editor can't be opened"):
            command = editor_command(self.module.path, self.cursor_location[0] + 1)
            try:
                with self.app.suspend():
                    failure = _run(command, self.module.path.parents[1])
            except SuspendNotSupported:
                raise UsageError(f"open {self.file} in another window instead.") from None
            if failure:
                raise failure
        self.follow_disk()

    def _ask_which_version(self) -> None:
        question = (
            f"{self.file} has changed on disk while you were typing here. "
            "Whichever version you don't choose is kept in .grader/backups."
        )
        mine = partial(self._change, "was not saved", partial(self.module.save, overwrite=True))
        theirs = partial(self._change, "was not loaded", self.module.take_disk)
        choices = {"m": ("Save mine", mine), "d": ("Load the disk's", theirs)}
        self.app.push_screen(Choice("Two versions", question, choices))

    def _change(self, failing: str, change: Callable[[], list[Path] | None]) -> None:
        """Run something that reads or writes the file, and may give the backups that it made."""
        self._keep_text()
        with reporting(self.app, f"{self.file} {failing}"):
            if names := [backup.as_posix() for backup in change() or ()]:
                tell(
                    self.app,
                    f"The old version is kept as {listed(names)}: b lists it.",
                )
        self._show_module()

    def _keep_text(self) -> None:
        if self.text != self._agreed:
            self._agreed = self.text
            try:
                self.module.edit(self.text)
            except OSError as error:
                if not self._draft_failed:
                    warn(self.app, f"Your typing can't be kept on disk: {error.strerror}.")
                self._draft_failed = True
        self._show_state()

    def _show_module(self) -> None:
        self.show(self.module.text)
        self._agreed = self.text
        self.read_only = bool(self.module.problem)
        self._show_state()

    def status(self) -> str:
        module = self.module
        if module.problem:
            return f"! read-only: it {module.problem}"
        with suppress(OSError):  # saving will report it
            if module.in_conflict:
                return "! also changed on disk: ctrl+s to choose"
            if module.is_missing:
                return "! not on disk: ctrl+s writes it"
        return "not saved: ctrl+s saves and checks" if module.unsaved else ""

    def _show_state(self) -> None:
        self.border_title = look.text(f"{self.file} ●" if self.module.unsaved else self.file)
        self.show_status()


def _run(command: list[str], folder: Path) -> OSError | None:
    """Raises nothing, since Textual gives the screen back only if all goes well."""
    try:
        subprocess.run(command, cwd=folder, check=False)
    except OSError as error:
        return error
    return None
