"""Times and sizes as the jar writes them, so that the log, the tab and the commands agree."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from mpec.jvm.offline import any_bridge
from mpec.jvm.protocol.views import SpellAmounts


def durations(seconds: Iterable[float]) -> list[str]:
    return any_bridge().call(SpellAmounts(kind="seconds", amounts=list(seconds)))


def sizes(byte_counts: Iterable[float]) -> list[str]:
    return any_bridge().call(SpellAmounts(kind="bytes", amounts=list(byte_counts)))


@functools.cache
def memory_setting(mebibytes: int) -> str:
    return any_bridge().call(SpellAmounts(kind="setting", amounts=[mebibytes << 20]))[0]
