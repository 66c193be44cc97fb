"""Print the path of the jar for the installed Spark.

example:
  spark-submit --jars "$(mpec jar)" --conf spark.extraListeners=mpec.MpecListener app.py
"""

import argparse

from mpec.jvm.installation import installed_jar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> int:
    print(installed_jar())
    return 0
