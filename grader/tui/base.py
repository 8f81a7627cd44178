"""What the app and its welcome screen share: the themes, and input that is handled in order."""

import asyncio
import os
from collections import deque
from contextlib import nullcontext, suppress
from itertools import islice
from typing import TypeVar

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.notifications import Notify

from grader.tui import look

Result = TypeVar("Result")
_ALIVE_POLL_SECONDS = 0.02


class BaseApp(App[Result]):
    """Holds back each key, click and paste until the one before it has taken effect.

    Textual types a character at once, but runs a binding only after the key has bubbled up to the
    app. Keys that arrive together, as over SSH, would overtake each other or reach the wrong pane.
    """

    TITLE = "grader"
    CSS_PATH = look.styles("app")

    def __init__(self) -> None:
        # Otherwise Textual answers NO_COLOR with shades of grey, not the terminal's own colours.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.register_theme(look.DARK)
        self.register_theme(look.LIGHT)
        self.theme = "ansi-dark" if self.no_color else look.DARK.name
        self.pending_input: deque[events.Event] = deque()
        """The event that is being handled, and those that wait for it."""
        self._feeder: asyncio.Task[None] | None = None

    async def on_event(self, event: events.Event) -> None:
        is_input = isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded
        if not is_input or (isinstance(event, events.MouseMove) and not self.pending_input):
            await super().on_event(event)
            return
        self.input_arrived()
        self.pending_input.append(event)
        if len(self.pending_input) == 1:
            self._feeder = asyncio.create_task(self._feed_input())

    def on_notify(self, event: Notify) -> None:
        """A notice takes the place of one that says the same: a few would cover the screen."""
        for shown in list(self._notifications):
            if shown.message == event.notification.message:
                self._unnotify(shown, refresh=False)

    def input_arrived(self) -> None:
        """Called for each key, click and paste."""

    async def _feed_input(self) -> None:
        while self.pending_input and self.is_running:
            event, path = self.pending_input[0], self._path_of_keys()
            keys = [isinstance(each, events.Key) for each in islice(self.pending_input, 2)]
            # Nothing is drawn between one key and another that is already waiting.
            with self.batch_update() if keys == [True, True] else nullcontext():
                self.call_later(super().on_event, event)
                await _drain(self)
                if not isinstance(event, events.MouseMove):
                    await self._settle(path)
            self.pending_input.popleft()

    async def _settle(self, path: list[DOMNode]) -> None:
        """Follow the event up to the app, then its effects, until the focus stays where it is."""
        for node in path:
            await _drain(node)
        while self.is_running:
            path = self._path_of_keys()
            for node in path:
                await _drain(node)
            if path == self._path_of_keys():
                return

    def _path_of_keys(self) -> list[DOMNode]:
        if not self.screen_stack:
            return []
        return (self.screen.focused or self.screen).ancestors_with_self


async def _drain(node: DOMNode) -> None:
    """Wait until the node has handled the messages that it now holds, or has been removed."""
    done = asyncio.Event()
    if node.call_later(done.set):
        while not done.is_set() and node.is_running:
            with suppress(TimeoutError):
                async with asyncio.timeout(_ALIVE_POLL_SECONDS):
                    await done.wait()
