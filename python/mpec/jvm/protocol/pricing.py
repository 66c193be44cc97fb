"""The calls that price many multiplies at once: a table's rows, or one on many machines."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypedDict

from mpec.jvm.protocol.advice import PlanFields
from mpec.jvm.protocol.base import Call, Document
from mpec.jvm.protocol.operands import (
    ShapesFields,
)


class RowPlan(PlanFields):
    data_fits: bool


class BlasFields(TypedDict):
    name: str
    gflops: float


class PricedRows(TypedDict):
    """`features` has a row for each plan, and a column for each of `names`."""

    plans: list[RowPlan]
    extrapolations: list[str | None]
    names: list[str]
    features: list[list[float | None]]
    rates: dict[str, float]
    blas: BlasFields
    kernel: BlasFields | None


class MachineFields(TypedDict):
    name: str
    vcpus: int
    threads_per_core: int
    memory_bytes: float
    cpu_mhz: float | None
    network_mbps: float | None


class QuoteFields(TypedDict):
    count: int
    seconds: float
    seconds_range: list[float]
    operator: str
    executor_memory: str
    basis: str
    disk_bytes: float
    driver_memory: str
    splits: int
    partitions: int


class PricedMachines(TypedDict):
    """`quotes` has a list for each machine, of the counts at which the product fits."""

    basis: str
    result_bytes: float
    quotes: list[list[QuoteFields]]


@dataclass(frozen=True, kw_only=True)
class PriceRows(Call[PricedRows]):
    rows: list[Document]
    model: str | None
    defaults: Document | None
    features: bool


@dataclass(frozen=True, kw_only=True)
class PriceMachines(Call[PricedMachines]):
    shapes: ShapesFields
    machines: list[MachineFields]
    counts: list[int]
    mllib: bool
