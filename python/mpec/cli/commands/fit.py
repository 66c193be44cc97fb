"""Train a model on a table of runs.

example:
  mpec fit runs.csv --out model.json    # runs.csv has the columns m, k, n, seconds
"""

import argparse
import json

from mpec.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_runs(parser)
    parser.add_argument("--out", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument("--method", default="auto", help="auto, or another that `evaluate` lists")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    options.check_output(arguments.out, arguments.runs)
    document, evaluation = options.runs_of(arguments).fit(arguments.method)
    options.write_file(arguments.out, json.dumps(document))
    options.report(arguments, evaluation)
    return 0
