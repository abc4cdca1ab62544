"""The C API. ctypes releases the GIL for every call."""

import ctypes
import json
import os
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

library = ctypes.CDLL(os.environ.get("EVIGATE_LIBRARY") or str(Path(__file__).parent / "lib/libevigate.so"))
Out = POINTER(c_void_p)
SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "version": (c_char_p, []),
    "free": (None, [c_void_p]),
    "open": (c_int, [c_char_p, Out, Out]),
    "open_file": (c_int, [c_char_p, Out, Out]),
    "close": (None, [c_void_p]),
    "check": (c_int, [c_void_p, c_char_p, c_size_t, c_int, c_uint, Out]),
    "stream_open": (c_int, [c_void_p, c_char_p, c_size_t, c_int, Out, Out]),
    "stream_feed": (c_int, [c_void_p, c_char_p, c_size_t, Out]),
    "stream_finish": (c_int, [c_void_p, Out]),
    "stream_close": (None, [c_void_p]),
}
for name, (result_type, argument_types) in SIGNATURES.items():
    function = getattr(library, f"evigate_{name}")
    function.restype, function.argtypes = result_type, argument_types


class EvigateError(Exception):
    """A pipeline or stream could not be used. A case that cannot be checked gets the result `error` instead."""


def version() -> str:
    return library.evigate_version().decode()


def call(function: Any, *arguments: object) -> tuple[int, str]:
    out = c_void_p()
    status = function(*arguments, ctypes.byref(out))
    try:
        return status, ctypes.string_at(out).decode(errors="replace") if out else ""
    finally:
        library.evigate_free(out)


def call_for_handle(function: Any, *arguments: object) -> c_void_p:
    handle = c_void_p()
    status, message = call(function, *arguments, ctypes.byref(handle))
    if status:
        raise EvigateError(message)
    return handle


def call_for_json(function: Any, *arguments: object) -> Any:
    _, text = call(function, *arguments)
    if not text.startswith("{"):
        raise EvigateError(text or "out of memory")
    return json.loads(text)
