"""Guesses what else each module of Python's library imports, from what similar modules do.

mpec submit examples/recommend.py
"""

import json

from pyspark.sql import SparkSession

import mpec
from imports import imports

spark = SparkSession.builder.appName("recommend").getOrCreate()
edges = imports(spark)
known, hidden = (edges.where(f"pmod(hash(module, imported), 5) {test} 0") for test in ("!=", "="))

alike = mpec.similar(mpec.Frame(known, entries=["imported", "module"]), top_k=20)
guesses = mpec.similar(
    mpec.Frame(known, entries=["module", "imported"]),
    mpec.Frame(alike, entries=["left_id", "right_id", "score"]),
    metric="dot",
    top_k=10,
    exclude=known,
).toDF("module", "imported", "score")

found, repeated = (guesses.join(each, edges.columns).count() for each in (hidden, known))
print(json.dumps({"recall": found / hidden.count(), "already known": repeated}))
spark.stop()
