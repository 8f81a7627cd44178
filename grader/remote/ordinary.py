"""Requests from tests that import the learner's module, for which all is as in one process."""

import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.remote.calls import Transcript, copied
from grader.remote.connection import Connection
from grader.remote.precedent import Precedent, Site, site_of
from grader.remote.standins import Rules
from grader.remote.surroundings import Surroundings
from grader.sandbox.generators import set_generator_states
from grader.sandbox.protocol import Reply, Request

_PATHS = (str, type(Path()))


@dataclass(frozen=True)
class Ordinary:
    suite_folder: str
    working_folder: Path
    surroundings: Surroundings
    transcript: Transcript
    record: Precedent
    """Of this run."""
    reference: Precedent | None = None
    shielded: Collection[Site] = ()
    """Where the code gets copies, and its changes are not made here."""

    def exchange(
        self,
        connection: Connection,
        send: Callable[[Request, Rules], Reply],
        operation: str,
        args: tuple[Any, ...],
        rules: Rules,
    ) -> Reply:
        name = args[1] if operation == "__getattr__" else None
        site, record = site_of(operation, name, self.suite_folder), self.record
        is_shielded, arrivals = site in self.shielded, connection.objects.arrivals
        if operation != "load" and self.reference and self.reference.wants_data(site):
            rules = Rules.DATA

        def accepts(is_ours: bool) -> bool:
            if is_ours:
                record.changed.add(site)
            for call in filter(None, (*self.transcript.recent, self.transcript.last_call)):
                if call.args is call.passed:  # feedback shows them as they were given
                    call.args, call.kwargs = copied(call.args), copied(call.kwargs)
            return not (is_ours and is_shielded)

        connection.channel.accepts = accepts
        if operation == "call":
            function, given, pairs, watch = args
            pairs = pairs and tuple((key, self.hand_over(value)) for key, value in pairs)
            args = function, tuple(map(self.hand_over, given)), pairs, watch
        reply = send(Request(operation, args, not is_shielded, self.surroundings.news()), rules)
        if not reply.raised:
            has_objects = connection.objects.arrivals > arrivals
            (record.gave_objects if has_objects else record.gave_data).add(site)
            if reply.value is None:
                record.gave_none.add(site)
        if reply.random_states and self.surroundings.shares_generators:
            with suppress(Exception):
                set_generator_states(reply.random_states)
        return reply

    def hand_over(self, value: Any) -> Any:
        """For the path of a data file beside the suite, that of a copy which the code can read."""
        if type(value) not in _PATHS or not str(value).startswith(self.suite_folder):
            return value
        source = Path(value).resolve()
        if not source.is_relative_to(self.suite_folder) or source.suffix == ".py":
            return value
        copy = self.working_folder / "given" / source.relative_to(self.suite_folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            code = shutil.ignore_patterns("*.py", "*.pyc")
            shutil.copytree(source, copy, False, code, shutil.copyfile, dirs_exist_ok=True)
        elif source.exists():
            shutil.copyfile(source, copy)
        return type(value)(copy)
