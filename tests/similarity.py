"""Tables to search, and what NumPy finds in them."""

import datetime
import decimal

import numpy as np
import pandas as pd

import mpec

# Each makes an id of a number, and keeps their order.
ID_KINDS = {
    "int": lambda at: int(at) - 3,
    "long": lambda at: (int(at) - 3) * 2**50,
    "string": lambda at: f"né {at:04}",
    "date": lambda at: datetime.date(2020, 1, 1) + datetime.timedelta(int(at)),
    "decimal(30,1)": lambda at: decimal.Decimal(int(at)) / 2,
    "struct<a:string,b:int>": lambda at: ("x", int(at)),
}


def table(spark, cells, row_kind, col_kind):
    """Of (row, column), or of (row, column, value)."""
    rows = [
        (ID_KINDS[row_kind](i), ID_KINDS[col_kind](j), *map(float, rest)) for i, j, *rest in cells
    ]
    fields = [f"src {row_kind}", f"`d.st` {col_kind}", "weight double"][: len(rows[0])]
    df = spark.createDataFrame(rows, ", ".join(fields))
    return mpec.Frame(df, entries=df.columns)


def frame(spark, array, ids=None, kind="long"):
    ids = range(len(array)) if ids is None else ids
    table = pd.DataFrame({"id": ids, "features": array.tolist()})
    return spark.createDataFrame(table, f"id {kind}, features array<double>")


def expected(a, b, metric, top_k, threshold, own=False, seen=None):
    scores = a @ b.T
    if metric == "cosine":
        scores /= np.sqrt(np.outer((a * a).sum(1), (b * b).sum(1))).clip(min=1e-300)
    found = {}
    for row, line in enumerate(scores):
        ranked = [col for col in np.argsort(-line, kind="stable") if not (own and col == row)]
        ranked = [col for col in ranked if seen is None or not seen[row, col]]
        found |= {
            (row, col): line[col]
            for col in ranked[:top_k]
            if threshold is None or line[col] >= threshold
        }
    return found


def scores(result):
    rows = result.collect()
    found = {(left, right): score for left, right, score in rows}
    assert len(found) == len(rows)
    return found
