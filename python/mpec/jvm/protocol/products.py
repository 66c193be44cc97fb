"""The calls that multiply and convert matrices."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypedDict

from mpec.jvm.protocol.base import Call, JvmObject, Long
from mpec.jvm.protocol.operands import (
    FrameFields,
    KeptFields,
    MatrixFields,
    OperandFields,
    RequestFields,
)


class EntryCounts(TypedDict):
    products: Long
    entries: Long


@dataclass(frozen=True, kw_only=True)
class Multiply(Call[JvmObject]):
    warns = True
    operands: list[OperandFields]
    plan: RequestFields | None


@dataclass(frozen=True, kw_only=True)
class MultiplyLikeMllib(Call[JvmObject]):
    warns = True
    left: JvmObject
    right: JvmObject


@dataclass(frozen=True, kw_only=True)
class MultiplyGram(Call[JvmObject]):
    warns = True
    matrix: MatrixFields
    center: bool
    plan: RequestFields | None


@dataclass(frozen=True, kw_only=True)
class MultiplyEntries(Call[JvmObject]):
    warns = True
    operands: list[OperandFields]


@dataclass(frozen=True, kw_only=True)
class EstimateEntries(Call[EntryCounts]):
    warns = True
    operands: list[OperandFields]


@dataclass(frozen=True, kw_only=True)
class ScoreRows(Call[JvmObject]):
    warns = True
    left: FrameFields
    right: FrameFields | None
    metric: str
    kept: KeptFields | None
    exclude: JvmObject | None


@dataclass(frozen=True, kw_only=True)
class ProjectRows(Call[JvmObject]):
    warns = True
    frame: FrameFields
    weights: MatrixFields
    output: str


@dataclass(frozen=True, kw_only=True)
class ToBlockMatrix(Call[JvmObject]):
    warns = True
    matrix: MatrixFields
    block: list[int] | None


@dataclass(frozen=True, kw_only=True)
class ToDataFrame(Call[JvmObject]):
    warns = True
    matrix: JvmObject
    entries: bool


@dataclass(frozen=True, kw_only=True)
class WriteBlocks(Call[None]):
    matrix: JvmObject
    folder: str
