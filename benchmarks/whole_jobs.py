"""Times recommendation, graphs and PCA from the user's table to the answer, and `advise` on each.

Inputs are cached. Contestants alternate after a warm-up, and each figure is a median.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse
from pyspark.ml import feature
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructType
from sklearn import decomposition
from sklearn.feature_extraction.text import TfidfTransformer

import harness
import mpec
from harness import Setup
from mpec.ml import PCA
from similar import factors

TOP, COMPONENTS = 10, 20


def cached(columns: dict[str, Any], schema: StructType | None = None) -> DataFrame:
    reader, table = SparkSession.getActiveSession().read, pa.table(columns)
    with tempfile.TemporaryDirectory() as folder:
        step = -(-len(table) // 8)
        for at in range(8):
            pq.write_table(table.slice(at * step, step), f"{folder}/{at}", use_dictionary=False)
        df = (reader.schema(schema) if schema else reader).parquet(folder).cache()
        df.count()
    return df


def vectors(matrix: Any) -> DataFrame:
    """Parquet holds a vector as (type, size, indices, values)."""
    rows, width = matrix.shape
    is_dense = isinstance(matrix, np.ndarray)
    starts = np.arange(0, matrix.size + 1, width) if is_dense else matrix.indptr
    fields = {
        "type": np.full(rows, is_dense, np.int8),
        "size": np.full(rows, width, np.int32),
        "indices": pa.nulls(rows, pa.list_(pa.int32()))
        if is_dense
        else pa.ListArray.from_arrays(starts, matrix.indices),
        "values": pa.ListArray.from_arrays(starts, matrix.ravel() if is_dense else matrix.data),
    }
    column = pa.StructArray.from_arrays(list(map(pa.array, fields.values())), list(fields))
    return cached({"features": column}, StructType().add("features", VectorUDT()))


def popular(draw: np.random.Generator, kinds: int, count: int, flat: int = 50) -> Any:
    weights = 1 / np.arange(flat, kinds + flat)
    return draw.choice(kinds, count, p=weights / weights.sum()).astype(np.int32)


def race(rounds: int, *jobs: Callable[[], Any]) -> tuple[list[float], list[Any]]:
    times, answers = [], []
    for _ in range(rounds):
        for job in jobs:
            start = time.perf_counter()
            answers.append(job())
            times.append(time.perf_counter() - start)
    return [statistics.median(times[at :: len(jobs)]) for at in range(len(jobs))], answers[
        -len(jobs) :
    ]


def against(seconds: float, advice: mpec.Advice) -> str:
    low, high = advice.tuned.seconds_range
    return f"{seconds:.2f} s (predicted {advice.tuned.seconds:.2f} s, {low:.2f} to {high:.2f})"


def exclusion(scale: float, rounds: int) -> str:
    count, draw = int(100_000 * scale), np.random.default_rng(1)
    users, items = factors(count, 1), factors(20_000, 2)

    def search(exclude: DataFrame | None) -> DataFrame:
        return mpec.similar(users, items, metric="dot", top_k=TOP, exclude=exclude)

    # Each user has seen five of their best ten, and 45 popular items. The pairs are in no order.
    best = search(None).toPandas().sample(frac=0.5, random_state=1)
    left = np.concatenate([best.left_id, np.arange(count, dtype=np.int32).repeat(45)])
    right = np.concatenate([best.right_id, popular(draw, 20_000, 45 * count)])
    order = draw.permutation(len(left))
    seen = cached({"left_id": left[order], "right_id": right[order]})
    jobs = [lambda pairs=pairs: search(pairs).agg(F.sum("score")).first() for pairs in (None, seen)]
    race(3, *jobs)
    (plain, less), _ = race(3 * rounds, *jobs)
    found = search(seen).cache()
    assert found.count() == TOP * count and found.join(seen, ["left_id", "right_id"]).isEmpty()
    advice = mpec.advise(users, items, top_k=TOP, exclude=seen)
    return (
        f"less {len(left):,} pairs {against(less, advice)}; none {plain:.2f} s; {less / plain:.2f}x"
    )


def by_self_join(ratings: DataFrame) -> DataFrame:
    squares = ratings.groupBy("item").agg(F.sum(F.col("stars") ** 2).alias("square"))
    pairs = ratings.toDF("left_id", "user", "a").join(ratings.toDF("right_id", "user", "b"), "user")
    dots = (
        pairs.where("left_id != right_id")
        .groupBy("left_id", "right_id")
        .agg(F.expr("sum(a * b) dot"))
    )
    for side, name in (("left_id", "l"), ("right_id", "r")):
        dots = dots.join(F.broadcast(squares.toDF(side, name)), side)
    scored = dots.selectExpr("left_id", "right_id", "dot / sqrt(l * r) score")
    place = F.row_number().over(Window.partitionBy("left_id").orderBy(F.desc("score"), "right_id"))
    return scored.withColumn("place", place).where(f"place <= {TOP}").drop("place")


def item_to_item(scale: float, rounds: int) -> str:
    count, draw = int(5_000_000 * scale), np.random.default_rng(2)
    drawn = count + count // 10
    cells = np.unique(draw.integers(0, count // 20, drawn) * 10_000 + popular(draw, 10_000, drawn))
    users, items = np.divmod(draw.permutation(cells)[:count], 10_000)
    stars = draw.integers(1, 6, count).astype(float)
    ratings = cached(
        {"item": np.char.add("item ", items.astype(str)), "user": users, "stars": stars}
    )

    def jobs(table: DataFrame) -> list[Callable[[], Any]]:
        entries = mpec.Frame(table, entries=["item", "user", "stars"])
        return [
            lambda: mpec.similar(entries, top_k=TOP).collect(),
            lambda: by_self_join(table).collect(),
        ]

    race(2, *jobs(ratings.where("user % 20 = 0")))
    (own, its), answers = race(rounds, *jobs(ratings))
    assert sorted(answers[0]) == sorted(answers[1])
    advice = mpec.advise(mpec.Frame(ratings, entries=["item", "user", "stars"]), top_k=TOP)
    return (
        f"{against(own, advice)}; self-join and window {its:.1f} s; {its / own:.1f}x, the same rows"
    )


def graph(scale: float, rounds: int) -> str:
    count, draw = int(5_000_000 * scale), np.random.default_rng(3)
    ends = {name: draw.integers(0, count // 4, count) for name in ("src", "dst")}
    said = []
    for kind in (int, str):
        edges = mpec.Frame(
            cached({name: ids.astype(kind) for name, ids in ends.items()}), entries=list(ends)
        )

        def square(edges: mpec.Frame = edges) -> Any:
            return mpec.multiply_entries(edges, edges).agg(F.sum("value")).first()

        square()
        said.append(
            f"{kind.__name__} ids {against(race(rounds, square)[0][0], mpec.advise(edges, edges))}"
        )
        edges.df.unpersist()
    return "; ".join(said)


def dense_pca(scale: float, rounds: int) -> str:
    rows, width, draw = int(200_000 * scale), 1000, np.random.default_rng(4)
    matrix = draw.standard_normal((rows, width)) + 3
    matrix += (draw.standard_normal((rows, 40)) * 0.9 ** np.arange(40)) @ draw.standard_normal(
        (40, width)
    )
    df = vectors(matrix)

    def fits(table: DataFrame) -> list[Callable[[], Any]]:
        stages = [kind(k=COMPONENTS, inputCol="features") for kind in (PCA, feature.PCA)]
        return [lambda stage=stage: stage.fit(table) for stage in stages]

    race(1, *fits(df.sample(0.05, seed=1)))
    (own, its), models = race(rounds, *fits(df))
    ours, theirs = (model.pc.toArray() for model in models)
    apart = np.abs(ours * np.sign((ours * theirs).sum(axis=0)) - theirs).max()
    (projecting,), _ = race(
        3, lambda: mpec.project(df, ours).write.format("noop").mode("append").save()
    )
    projected = against(projecting, mpec.advise(df, ours, output="scores"))
    return (
        f"{against(own, mpec.advise(df, pca=COMPONENTS))}; Spark's {its:.1f} s; {its / own:.1f}x; "
        f"components within {apart:.0e}; project {projected}"
    )


def wide_pca(scale: float, rounds: int) -> str:
    rows, width, words, draw = int(100_000 * scale), 70_000, 80, np.random.default_rng(5)
    topics = popular(draw, 100, rows, flat=5).repeat(words)
    kinds = {
        "text on topics": (popular(draw, width, rows * words) + 700 * topics) % width,
        "noise": draw.integers(0, width, rows * words),
    }
    said = []
    for name, columns in kinds.items():
        cells = (np.ones(columns.size), (np.arange(rows).repeat(words), columns))
        matrix = (
            TfidfTransformer()
            .fit_transform(scipy.sparse.csr_matrix(cells, (rows, width)))
            .sorted_indices()
        )
        df, stage = vectors(matrix), PCA(k=COMPONENTS, inputCol="features")
        (own,), (model,) = race(1, lambda df=df, stage=stage: stage.fit(df))
        theirs = decomposition.PCA(COMPONENTS, svd_solver="arpack").fit(matrix)
        error = np.abs(
            model.explainedVariance.toArray() / theirs.explained_variance_ratio_ - 1
        ).max()
        said.append(
            f"{name} {against(own, mpec.advise(df, pca=COMPONENTS))}, variances within {error:.0e}"
        )
        df.unpersist()
    return "; ".join(said)


HEAPS_MIB = {exclusion: 1024, item_to_item: 4096, graph: 4096, dense_pca: 6144, wide_pca: 2048}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=", ".join(job.__name__ for job in HEAPS_MIB))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="of the rows")
    arguments = parser.parse_args()
    for job, heap in HEAPS_MIB.items():
        if job.__name__ in (arguments.jobs or [job.__name__]):
            with harness.start(
                Setup(heap_mib=heap, conf={"spark.sql.shuffle.partitions": "16"})
            ) as spark:
                print(
                    f"{job.__name__}: {spark.run(job, arguments.scale, arguments.rounds)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
