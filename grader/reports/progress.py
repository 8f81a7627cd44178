"""Says on standard error how far a run has got: a bar on a terminal, and elsewhere a few lines."""

import os
import shutil
import sys
import time

_BAR_SECONDS = 0.1
_LINE_SECONDS = 10
_MOST_LINE_SECONDS = 120
_BAR_COLUMNS = 24


class ProgressBar:
    """It starts no thread, since workers are forked while it shows."""

    def __init__(self, total: int, verb: str = "marked") -> None:
        self._total, self._verb = total, verb
        self._marked = 0
        self.kept = 0
        """Results that were taken from an unfinished run."""
        self._has_bar = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._started = self._shown = time.monotonic()
        self._first_marked = 0.0

    def __enter__(self) -> "ProgressBar":
        if self._has_bar:
            self._show()
        return self

    def __exit__(self, *error: object) -> None:
        if self._has_bar:
            self._redraw("")

    def keep(self) -> None:
        self.kept += 1

    def advance(self) -> None:
        self._marked += 1
        now = time.monotonic()
        self._first_marked = self._first_marked or now
        quiet = min(max(_LINE_SECONDS, (now - self._started) / 4), _MOST_LINE_SECONDS)
        if now - self._shown >= (_BAR_SECONDS if self._has_bar else quiet):
            self._show()

    def _show(self) -> None:
        self._shown = time.monotonic()
        done = self._marked + self.kept
        text = f"{done:,} of {self._total:,} {self._verb}"
        if self._marked > 1:  # the first also paid for starting up
            each = (self._shown - self._first_marked) / (self._marked - 1)
            text += f", about {_duration(each * (self._total - done))} left"
        if self._has_bar:
            filled = _BAR_COLUMNS * done // self._total
            self._redraw(f"{'█' * filled}{'░' * (_BAR_COLUMNS - filled)} {text}")
        else:
            print(text, file=sys.stderr, flush=True)

    def _redraw(self, text: str) -> None:
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{text[:width]:{width}}\r", end="", file=sys.stderr, flush=True)


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
