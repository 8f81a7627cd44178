"""Keeps a run's results on disk: so that a class need not fit in memory, and can be resumed."""

import hashlib
import json
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import overload

import platformdirs
from pydantic import TypeAdapter

from grader.errors import GraderError
from grader.results import SubmissionResult

JOURNAL_FORMAT = 1
_KEPT_SECONDS = 30 * 24 * 3600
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
        earlier = database.execute("SELECT seed FROM run").fetchone()
        self.resumed = earlier is not None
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

    def get(self, key: str) -> SubmissionResult:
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


@contextmanager
def open_journal(command: object, marked: Sequence[Path], seed: int) -> Iterator[Journal]:
    """The journal that this command left unfinished, or a new one with this seed.

    It is kept if the block raises. Otherwise it is deleted: a finished run is never a cache.
    """
    finished = False
    try:
        database, path = _connect(command, marked)
        with closing(database):
            yield Journal(database, path, seed)
        finished = True
    except BrokenPipeError:  # `| head` only cut the printing short
        finished = True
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
