"""The calls about whole runs: their analysis, their history, and the next one's launch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypedDict

from mpec.jvm.protocol.base import Call, Long
from mpec.jvm.protocol.run_records import AnalysedRun, PulledRun


class AnalysedRuns(TypedDict):
    applications: list[AnalysedRun]
    skipped: list[str]


class PastRuns(AnalysedRuns):
    """Where there is no run, `known` has the applications that have some."""

    tuned_file: str
    known: list[str]


class LaunchFields(TypedDict):
    """`pinned` has the tunable settings that the user has set, and not given up."""

    application: str | None
    pinned: list[str]


@dataclass(frozen=True, kw_only=True)
class AnalyzeLogs(Call[AnalysedRuns]):
    path: str
    save: bool


@dataclass(frozen=True, kw_only=True)
class AnalyzePulled(Call[AnalysedRuns]):
    runs: list[PulledRun]
    save: bool


@dataclass(frozen=True, kw_only=True)
class ListPastRuns(Call[PastRuns]):
    application: str


@dataclass(frozen=True, kw_only=True)
class ReplayRun(Call[list[float]]):
    """One past run's seconds at other numbers of task slots."""

    application: str
    id: str
    start_ms: Long
    slots: list[int]


@dataclass(frozen=True, kw_only=True)
class DescribeLaunch(Call[LaunchFields]):
    """`script` stands for what is launched, whose earlier runs have recorded their name."""

    conf: dict[str, str]
    script: str | None


@dataclass(frozen=True, kw_only=True)
class SizeOverhead(Call[float]):
    """The bytes that Spark adds to a container with this heap, unless it is told how many."""

    heap_bytes: float
