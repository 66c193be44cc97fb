"""Files in mpec's home. The JVM reads and writes them, since home may be on Hadoop."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from mpec.errors import MpecError
from mpec.jvm.offline import any_bridge
from mpec.jvm.protocol.base import Call, Reply
from mpec.jvm.protocol.home import CheckWritable, LocateFile, ReadFile, WriteFile


@dataclass(frozen=True)
class Home:
    location: str | None = None

    def read_document(self, name: str, version: int) -> dict[str, Any]:
        """Empty for a file that is absent or damaged. One of a later `version` is an error."""
        text = self.call(ReadFile(name=name)) or ""
        try:
            document = dict(json.loads(text))
            is_newer = document["version"] > version
        except (KeyError, TypeError, ValueError, RecursionError):
            return {}
        if is_newer:
            raise MpecError(f"a newer mpec wrote {self.locate(name)}: upgrade mpec")
        return document

    def write(self, name: str, text: str) -> None:
        self.call(WriteFile(name=name, text=text))

    def check_writable(self) -> None:
        self.call(CheckWritable())

    def locate(self, name: str) -> str:
        return self.call(LocateFile(name=name))

    def call(self, request: Call[Reply]) -> Reply:
        return any_bridge().call(request, self.location)
