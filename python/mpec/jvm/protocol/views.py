"""The calls that show things to people, so that the jar and Python show them alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypedDict

from mpec.jvm.protocol.advice import FindingWithConf
from mpec.jvm.protocol.base import Call


class TablePart(TypedDict):
    header: list[str]
    rows: list[list[str]]


class BarFields(TypedDict):
    name: str
    length: float
    label: str


class BarsPart(TypedDict):
    title: str
    bars: list[BarFields]


class SeriesFields(TypedDict):
    name: str
    style: Literal["line", "points", "mark"]
    points: list[tuple[float, float]]


class PlotPart(TypedDict):
    title: str
    x: str
    y: str
    log: bool
    series: list[SeriesFields]


class PagePart(TypedDict, total=False):
    """Exactly one of these."""

    heading: str
    text: str
    table: TablePart
    finding: FindingWithConf
    bars: BarsPart
    plot: PlotPart


@dataclass(frozen=True, kw_only=True)
class RenderPage(Call[str]):
    title: str
    parts: list[PagePart]


@dataclass(frozen=True, kw_only=True)
class SpellAmounts(Call[list[str]]):
    """A `setting` is bytes as Spark's memory settings take them."""

    kind: Literal["seconds", "bytes", "setting"]
    amounts: list[float]
