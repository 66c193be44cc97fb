"""Which modules of Python's standard library import which, as edges."""

import ast
import sysconfig
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession


def imports(spark: SparkSession) -> DataFrame:
    edges = {
        (file.stem, alias.name)
        for file in Path(sysconfig.get_path("stdlib")).glob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Import)
        for alias in node.names
    }
    return spark.createDataFrame(sorted(edges), "module string, imported string").cache()
