"""Marks a class through a journal on disk, so that it need not fit in memory and can be resumed."""

import hashlib
import json
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import overload

import platformdirs
from pydantic import TypeAdapter

from grader.api import WarmMarker
from grader.errors import GraderError
from grader.lms.handins import HandIn
from grader.marking.runs import versions
from grader.reports.progress import ProgressBar
from grader.results import SubmissionResult
from grader.submissions import Submission
from grader.text import counted

JOURNAL_FORMAT = 2
_KEPT_SECONDS = 30 * 24 * 3600
_AT_HAND_CHARACTERS = 8 * 2**20
_RESULT = TypeAdapter(SubmissionResult)
_SETUP = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS run (seed TEXT);
    CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, final INTEGER, result BLOB);
    COMMIT;
"""


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


class Journal:
    """Each result lies under a digest of everything that went into it."""

    def __init__(self, database: sqlite3.Connection, path: Path | None, seed: int) -> None:
        self._database = database
        self.path = path
        """None if the journal ends with this process."""
        self._at_hand: dict[str, SubmissionResult] = {}  # each report goes through them again
        self._room = _AT_HAND_CHARACTERS
        earlier = database.execute("SELECT seed FROM run").fetchone()
        self.resumed = database.execute("SELECT 1 FROM results").fetchone() is not None
        self.seed = int(earlier[0]) if earlier else seed
        if not earlier:
            database.execute("INSERT INTO run VALUES (?)", [str(seed)])

    def has_final(self, key: str) -> bool:
        query = "SELECT 1 FROM results WHERE key = ? AND final"
        return self._database.execute(query, [key]).fetchone() is not None

    def put(self, key: str, result: SubmissionResult) -> None:
        text = json.dumps(_RESULT.dump_python(result))
        row = [key, result.status != "grader_error", zlib.compress(text.encode(), 1)]
        self._database.execute("REPLACE INTO results VALUES (?, ?, ?)", row)
        self._room -= len(text)
        if self._room > 0:
            self._at_hand[key] = result

    def get(self, key: str) -> SubmissionResult:
        if result := self._at_hand.get(key):
            return result
        (row,) = self._database.execute("SELECT result FROM results WHERE key = ?", [key])
        return _RESULT.validate_python(json.loads(zlib.decompress(row[0])))


class Stored(Sequence[SubmissionResult]):
    """Results in a journal, each read when it is asked for."""

    def __init__(self, journal: Journal, keys: Sequence[str]) -> None:
        self._journal, self._keys = journal, keys

    def __len__(self) -> int:
        return len(self._keys)

    @overload
    def __getitem__(self, index: int) -> SubmissionResult: ...
    @overload
    def __getitem__(self, index: slice) -> "Stored": ...
    def __getitem__(self, index: int | slice) -> "SubmissionResult | Stored":
        if isinstance(index, slice):
            return Stored(self._journal, self._keys[index])
        return self._journal.get(self._keys[index])


def mark_through(
    journal: Journal, marker: WarmMarker, handins: Sequence[HandIn], jobs: int | None
) -> Stored:
    """Marks those for which the journal has no result."""
    keys: list[str] = []
    sent: list[tuple[str, HandIn]] = []
    conditions = (marker.course.hash, journal.seed, marker.sandbox(), versions())
    progress = ProgressBar(len(handins))

    def unmarked() -> Iterator[Submission]:
        for handin in handins:
            submission = handin.read()
            keys.append(digest(conditions, submission, handin.late, handin.notes))
            if journal.has_final(keys[-1]):
                progress.keep()
            else:
                sent.append((keys[-1], handin))
                yield submission

    if journal.resumed:
        print(f"Resuming an unfinished run, with its seed {journal.seed}.", file=sys.stderr)
    results = marker.mark_each(unmarked(), len(handins), journal.seed, jobs)
    with progress, closing(results):
        for position, result in results:
            key, handin = sent[position]
            journal.put(key, handin.complete(result))
            progress.advance()
    if journal.resumed:
        print(f"{counted(progress.kept, 'result')} carried over.", file=sys.stderr)
    return Stored(journal, keys)


@contextmanager
def open_journal(command: object, marked: Sequence[Path], seed: int) -> Iterator[Journal]:
    """The journal that this command left unfinished, or a new one with this seed.

    It is kept if the block raises. Otherwise it is deleted: a finished run is never a cache.
    """
    finished, path = False, None
    try:
        database, path = _connect(command, marked)
        with closing(database):
            yield Journal(database, path, seed)
        finished = True
    except BrokenPipeError:  # `| head` only cut the printing short
        finished = True
        raise
    except KeyboardInterrupt:
        if path:
            print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise
    except sqlite3.Error as error:
        raise GraderError(f"the results so far can't be stored: {error}") from None
    finally:
        if finished and path:
            path.unlink(missing_ok=True)


def _connect(command: object, marked: Sequence[Path]) -> tuple[sqlite3.Connection, Path | None]:
    folder = platformdirs.user_state_path("grader").resolve() / "unfinished"
    path = folder / f"{digest(command)}.v{JOURNAL_FORMAT}"
    # A journal inside a marked folder could have been handed in along with the work.
    if {each.resolve() for each in marked}.isdisjoint(path.parents):
        # Where the folder is read-only or the same command is running, do without resuming.
        with suppress(OSError, sqlite3.OperationalError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _forget_old(folder)
            try:
                return _database(str(path)), path
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise
                path.unlink()  # damaged
                return _database(str(path)), path
    return _database(""), None


def _database(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=1, isolation_level=None)
    try:
        database.executescript(_SETUP)
    except sqlite3.Error:
        database.close()
        raise
    return database


def _forget_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
