from __future__ import annotations

from typing import Any

from pyspark.sql import DataFrame

from mpec.api.operands.encoding import data_frame, frame_fields, is_dataframe
from mpec.api.operands.frame import Frame
from mpec.api.shapes import kept_fields
from mpec.errors import MpecError
from mpec.jvm import live
from mpec.jvm.protocol.products import ScoreRows


def similar(
    left: Any,
    right: Any = None,
    id: str | None = None,
    vector: str | None = None,
    metric: str = "cosine",
    top_k: int | None = None,
    threshold: float | None = None,
) -> DataFrame:
    """Exact scores between the rows of two DataFrames, as `(left_id, right_id, score)`.

    Args:
        right: by default `left` itself, without the pairs of one id with itself.
        id: the id column, of any type that can be ordered. The lower right id wins a tie.
        vector: a vector or array column. Wrap a side in `Frame` to give it its own names.
        metric: "cosine" or "dot".
        top_k: how many to keep for each left row; 10 if there is no threshold either.
        threshold: the lowest score to keep.
    """
    sides = [left] if right is None else [left, right]
    for side in sides:
        if not (is_dataframe(side) or isinstance(side, Frame)):
            raise MpecError(f"similar takes DataFrames, not a {type(side).__name__}")
    framed = [side if isinstance(side, Frame) else Frame(side, id, vector) for side in sides]
    kept, bridge = kept_fields(top_k, threshold), live.bridge()
    first, *others = map(frame_fields, framed)
    request = ScoreRows(
        left=first, right=others[0] if others else None, metric=str(metric), kept=kept
    )
    return data_frame(bridge.call(request))
