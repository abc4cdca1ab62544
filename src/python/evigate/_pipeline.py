import json
import math
import os
import threading
import weakref
from collections.abc import Mapping
from ctypes import c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evigate._library import call_for_handle, call_for_json, library
from evigate._types import Result, Sentence, View

VIEWS: dict[View, int] = {"operator": 0, "end-user": 1}


def _plain(value: Any) -> Any:
    """What JSON can hold of a path, a date, a NumPy array or a LangChain document."""
    for method in ("__fspath__", "isoformat", "tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a case cannot hold a {type(value).__name__}")


def _encoded(case: Mapping[str, Any]) -> bytes:
    return json.dumps(case, ensure_ascii=False, default=_plain).encode(errors="surrogatepass")


def may_ship(result: Result) -> bool:
    return result["result"] in ("accept", "abstained")


@dataclass(frozen=True)
class Config:
    """What `evigate.yaml` can say. It can be pickled and hashed."""

    text: str = ""
    path: Path | None = None

    @classmethod
    def of(cls, **settings: Any) -> Self:
        return cls(text=_encoded(settings).decode())

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """The file is read when a pipeline opens, on whichever machine that is."""
        return cls(path=Path(path).resolve())


class _Handle:
    """Closes what the library opened once nothing refers to it, in the process that opened it."""

    def __init__(self, pointer: c_void_p, close: Any) -> None:
        self.pointer, self.process = pointer, os.getpid()
        process = self.process
        # At exit, another thread may still be inside a call.
        weakref.finalize(self, lambda: os.getpid() == process and close(pointer)).atexit = False


class Pipeline:
    """The four gates, with the model loaded. Safe from many threads. It pickles as its configuration."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config()
        self._handle = self._open()

    def __reduce__(self) -> tuple[Any, tuple[Config]]:
        return shared_pipeline, (self.config,)

    def _open(self) -> _Handle:
        if self.config.path is None:
            return _Handle(call_for_handle(library.evigate_open, self.config.text.encode()), library.evigate_close)
        return _Handle(call_for_handle(library.evigate_open_file, bytes(self.config.path)), library.evigate_close)

    def _current(self) -> _Handle:
        if self._handle.process != os.getpid():  # The model's threads do not survive a fork.
            self._handle = self._open()
        return self._handle

    def check(self, case: Mapping[str, Any], *, view: View = "operator", timeout: float | None = None) -> Result:
        """Past `timeout`, in seconds, the result is `unverified`."""
        handle, text = self._current(), _encoded(case)
        deadline_ms = 0 if timeout is None else max(1, math.ceil(min(timeout * 1000, 2**32 - 1)))
        return call_for_json(library.evigate_check, handle.pointer, text, len(text), VIEWS[view], deadline_ms)

    def stream(self, case: Mapping[str, Any], *, view: View = "operator") -> "Stream":
        """For a case whose answer is still to come."""
        handle, text = self._current(), _encoded(case)
        pointer = call_for_handle(library.evigate_stream_open, handle.pointer, text, len(text), VIEWS[view])
        return Stream(_Handle(pointer, library.evigate_stream_close))


class Stream:
    """Takes an answer's tokens, and gives each sentence back once it has been checked."""

    def __init__(self, handle: _Handle) -> None:
        self._handle, self._lock = handle, threading.Lock()

    def feed(self, token: str | bytes) -> list[Sentence]:
        data = token.encode() if isinstance(token, str) else token
        with self._lock:
            return call_for_json(library.evigate_stream_feed, self._handle.pointer, data, len(data))["sentences"]

    def finish(self) -> tuple[list[Sentence], Result]:
        """The last sentences, and the result that `check` gives for the whole answer."""
        with self._lock:
            ending = call_for_json(library.evigate_stream_finish, self._handle.pointer)
        return ending["sentences"], ending["result"]


_shared: dict[Config, Pipeline] = {}
_opening = threading.Lock()


def shared_pipeline(config: Config | None = None) -> Pipeline:
    """This process's one pipeline for a configuration, so that a worker loads the model once."""
    config = config or Config()
    with _opening:
        if config not in _shared:
            _shared[config] = Pipeline(config)
        return _shared[config]
