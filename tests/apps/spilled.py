"""Asks for advice before and after a sort that spills."""

import json

from pyspark.sql import SparkSession

import mpec
from support import ids

builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
builder = builder.config("spark.shuffle.spill.numElementsForceSpillThreshold", "100000")
spark = mpec.configure(builder).getOrCreate()
before = ids(mpec.advise(spark.range(10)))
numbers = spark.range(500_000).selectExpr("xxhash64(id) key")
numbers.sortWithinPartitions("key").write.format("noop").mode("overwrite").save()
spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
print("REPORT", json.dumps({"before": before, "after": ids(mpec.advise(spark.range(10)))}))
