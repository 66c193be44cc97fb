"""Coarse calls into the jar: one JSON document in, one out."""

from __future__ import annotations

import inspect
import json
import os
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mpec.errors import MpecError, MpecWarning, WillNotFitError

PROTOCOL = 1


@dataclass(frozen=True)
class Reply:
    document: dict[str, Any]
    value: Any


class Bridge:
    def __init__(self, jvm: Any) -> None:
        if problem := jvm.mpec.Compatibility.problem():
            raise MpecError(problem)
        self._bridge = jvm.mpec.bridge.Bridge
        if self._bridge.protocol() != PROTOCOL:
            raise MpecError(
                "Spark has the jar of another mpec release: use the one from `mpec jar`"
            )

    def attach(self, java_context: Any) -> None:
        self._bridge.attach(java_context)

    def call(self, name: str, objects: Sequence[Any] = (), /, **arguments: Any) -> Reply:
        # A JVM sees the environment only as it was at its start.
        arguments["home"] = arguments.get("home") or os.environ.get("MPEC_HOME") or None
        reply = self._bridge.call(name, json.dumps(arguments), list(objects))
        document = json.loads(zlib.decompress(reply.deflatedJson()))
        if "error" in document:
            raise (WillNotFitError if document["will_not_fit"] else MpecError)(document["error"])
        for notice in document.get("notices", ()):
            warnings.warn(notice, MpecWarning, stacklevel=_level_of_user())
        return Reply(document, reply.value())


def _level_of_user() -> int:
    """The `stacklevel` of the nearest caller outside mpec, as seen from this function's caller."""
    frame, level = inspect.currentframe(), 0
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "mpec":
        frame, level = frame.f_back, level + 1
    return level
