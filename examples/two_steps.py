"""Counts the ways in which a module of Python's library reaches another in two imports.

mpec submit examples/two_steps.py
"""

import json

from pyspark.sql import SparkSession

import mpec
from imports import imports

spark = SparkSession.builder.appName("two steps").getOrCreate()
edges = mpec.Frame(imports(spark), entries=["module", "imported"])
print(mpec.advise(edges, edges).verdict)

paths = mpec.multiply_entries(edges, edges)
print(json.dumps(paths.orderBy("value", "row", ascending=False).first().asDict()))
spark.stop()
