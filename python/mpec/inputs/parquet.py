"""A matrix from Parquet columns of numbers, lists or Spark vectors."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from mpec.errors import MpecError
from mpec.inputs.matrix_columns import kept_columns
from mpec.inputs.reading import Reading

_VECTOR_FIELDS = {"type", "size", "indices", "values"}


def read_parquet(path: Path, reading: Reading, most_bytes: int) -> Any:
    try:
        import pyarrow.parquet
    except ImportError as error:
        # pyarrow does not declare its NumPy, so pip pairs it with the NumPy 1 of PySpark 3.5.
        raise MpecError(
            f"cannot read {path}: {error}. Beside NumPy 1, run: pip install 'pyarrow<26'"
        ) from None

    def check_unpacked(size: int) -> None:
        if size > most_bytes:
            raise MpecError(f"{path} unpacks to over {most_bytes >> 30} GiB, the limit")

    dataset = pyarrow.parquet.ParquetDataset(path)
    chunks = (
        group.metadata.column(at)
        for fragment in dataset.fragments
        for group in fragment.row_groups
        for at in range(group.metadata.num_columns)
    )
    check_unpacked(sum(max(8 * each.num_values, each.total_uncompressed_size) for each in chunks))
    # pyarrow takes a folder's columns from its first file.
    known = set(dataset.schema.names)
    for part in dataset.fragments:
        if extra := [name for name in part.physical_schema.names if name not in known]:
            raise MpecError(f"{part.path} has a column {extra[0]!r} that other files there lack")

    table = dataset.read()
    if table.num_columns == 0 or table.num_rows == 0:
        raise MpecError(f"{path} is empty")
    names = table.column_names
    kept = kept_columns(names, len(names), (), str(path), reading)
    return np.hstack(
        [_column(table[at], f"{path}: column {names[at]!r}", check_unpacked) for at in kept]
    )


def _column(column: Any, name: str, check_unpacked: Callable[[int], None]) -> Any:
    import pyarrow as pa

    if column.null_count:
        raise MpecError(f"{name} has nulls: fill or drop them first")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.to_numpy().astype(float)[:, None]
    rows = column.to_pylist()
    if pa.types.is_struct(column.type) and {each.name for each in column.type} <= _VECTOR_FIELDS:
        check_unpacked(sum(8 * (cell.get("size") or 0) for cell in rows))
        rows = [_spark_vector(cell) for cell in rows]
    if not all(isinstance(row, list) for row in rows):
        raise MpecError(f"{name} holds {column.type}, not numbers; --ignore leaves a column out")
    if len({len(row) for row in rows}) > 1:
        raise MpecError(f"{name} is ragged: its rows differ in length")
    if any(None in row for row in rows):
        raise MpecError(f"{name} has nulls: fill or drop them first")
    return np.array(rows, dtype=float)


def _spark_vector(stored: dict[str, Any]) -> Any:
    if stored.get("indices") is None:
        return stored.get("values")
    dense = np.zeros(stored["size"])
    dense[stored["indices"]] = stored["values"]
    return dense.tolist()
