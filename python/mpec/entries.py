"""Very sparse products, such as those of graphs: entries in, and entries out."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyspark.sql import DataFrame

from mpec.operands.compute import compute, data_frame


class EntryEstimate(NamedTuple):
    """The scalar products, counted exactly, and about how many cells they fall in."""

    products: int
    entries: int


def multiply_entries(
    a: Any, b: Any, *, transpose_a: bool = False, transpose_b: bool = False, **columns: Any
) -> DataFrame:
    """`a * b` as `(row, col, value)`, with no blocks. The arguments are those of `multiply`."""
    return data_frame(
        compute("multiply_entries", [a, b], [transpose_a, transpose_b], columns).value
    )


def estimate_entries(
    a: Any, b: Any, *, transpose_a: bool = False, transpose_b: bool = False, **columns: Any
) -> EntryEstimate:
    """The size of `multiply_entries(a, b)`, from the degrees of the rows and columns."""
    reply = compute("estimate_entries", [a, b], [transpose_a, transpose_b], columns)
    return EntryEstimate(reply.document["products"], reply.document["entries"])
