"""Collects a cell's outputs, as a Jupyter client would from a kernel's messages."""

import io
import json
import os
import tempfile
from contextlib import suppress
from typing import Any

from comm.base_comm import BaseComm
from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session

MAX_STREAM_CHARACTERS = 2**20
"""For each stream of one cell."""
MAX_DISPLAY_BYTES = 24 * 2**20
"""For the pictures and tables of one notebook."""
MAX_OUTPUTS = 2000
"""Of one cell. Its error and its value always have room."""
_CUT = "\n... Output truncated ...\n"

Output = dict[str, Any]


def to_json(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, default=_plain, skipkeys=True)
    return text.encode(errors="replace")


def _plain(value: object) -> object:
    try:
        return json_default(value)
    except TypeError:
        return repr(value)


class Stream(io.TextIOBase):
    """`sys.stdout` or `sys.stderr`, and what C code and programs write to its descriptor."""

    encoding = "UTF-8"

    def __init__(self, name: str, descriptor: int, outputs: "Outputs") -> None:
        self.name, self._descriptor, self._outputs = name, descriptor, outputs
        self._parts: list[str] = []
        self._owner: int | None = None
        self._position = 0
        self.room = MAX_STREAM_CHARACTERS

    def capture_descriptor(self) -> None:
        with tempfile.TemporaryFile() as file:
            os.dup2(file.fileno(), self._descriptor)
        self._owner = os.getpid()

    def fileno(self) -> int:
        return self._descriptor

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if self._owner not in (None, os.getpid()):  # a worker of multiprocessing
            os.write(self._descriptor, text.encode(errors="replace"))
        elif self.room > 0:
            self._parts.append(text if len(text) < self.room else text[: self.room] + _CUT)
            self.room -= len(text)
        return len(text)

    def flush(self) -> None:
        if self._owner == os.getpid():
            with suppress(OSError):  # the code may have closed it
                if os.fstat(self._descriptor).st_size > self._position:
                    os.lseek(self._descriptor, self._position, os.SEEK_SET)
                    self.write(os.read(self._descriptor, 2**16).decode(errors="replace"))
                    self._position = os.lseek(self._descriptor, 0, os.SEEK_END)
        parts, self._parts = self._parts, []
        if text := "".join(parts):
            self._outputs.add("stream", {"name": self.name, "text": text})


class Outputs(Session):
    """Stands where ipykernel's shell expects the session that sends its messages."""

    def __init__(self) -> None:
        super().__init__()
        self.streams = Stream("stdout", 1, self), Stream("stderr", 2, self)
        self.widgets: list[str] = []
        """The `Output` widgets that are capturing now."""
        self._shown: list[Output] = []
        self._updates: dict[str | None, Output] = {}
        self._clears_next = False
        self._room = MAX_DISPLAY_BYTES

    def msg(self, msg_type: str, content: Any = None, *more: Any, **options: Any) -> Any:
        return {"msg_type": msg_type, "header": {"msg_type": msg_type}, "content": content}

    def send(
        self, stream: Any, msg_or_type: Any, content: Any = None, *more: Any, **options: Any
    ) -> Any:
        message = self.msg(msg_or_type, content) if isinstance(msg_or_type, str) else msg_or_type
        self.add(message["msg_type"], message["content"])

    def add(self, kind: str, content: Output) -> None:
        if kind == "clear_output":
            if not self.widgets:
                self._clears_next = bool(content["wait"])
                self._shown = self._shown if self._clears_next else []
            return
        output = {"output_type": kind, **content}
        if display_id := output.pop("transient", {}).get("display_id"):
            output["display_id"] = str(display_id)
        if "data" in output:
            self._room -= len(to_json(output["data"]))
            if self._room < 0:
                plain = str(output["data"].get("text/plain", ""))[:200]
                output["data"] = {"text/plain": plain + _CUT * (kind != "execute_result")}
        if kind == "update_display_data":
            self._updates[output.get("display_id")] = output | {"output_type": "display_data"}
            return
        if self._clears_next:
            self._shown, self._clears_next = [], False
        if len(self._shown) < MAX_OUTPUTS or kind in ("error", "execute_result"):
            self._shown.append(_as_display(output) if self.widgets else output)

    def take(self) -> tuple[list[Output], list[Output]]:
        """The cell's outputs, and its changes to those that have a display id."""
        for stream in self.streams:
            stream.flush()
            stream.room = MAX_STREAM_CHARACTERS
        taken = self._shown, list(self._updates.values())
        self._shown, self._updates, self._clears_next = [], {}, False
        self.widgets.clear()
        return taken

    def new_comm(self, *arguments: Any, **options: Any) -> BaseComm:
        return _Comm(self.widgets, *arguments, **options)


def _as_display(output: Output) -> Output:
    """What a widget captures is there to see, but counts for no mark, as in nbgrader."""
    text = output.get("text") or "\n".join(output.get("traceback", ()))
    return {"output_type": "display_data", "data": output.get("data", {"text/plain": text})}


class _Comm(BaseComm):
    """A widget's line to the browser. Only `Output` needs anyone to listen."""

    def __init__(self, capturing: list[str], *arguments: Any, **options: Any) -> None:
        self._capturing = capturing
        super().__init__(*arguments, **options)

    def publish_msg(self, msg_type: str, data: Any = None, *more: Any, **options: Any) -> None:
        match msg_type, data:
            case "comm_msg", {"state": {"msg_id": request}}:
                if request:
                    self._capturing.append(self.comm_id)
                elif self.comm_id in self._capturing:
                    self._capturing.remove(self.comm_id)
