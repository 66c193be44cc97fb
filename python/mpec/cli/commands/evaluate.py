"""Cross-validate every method on a table of runs, and rank the features.

example:
  mpec evaluate runs.csv --methods auto ernest
"""

import argparse

from mpec.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_runs(parser)
    parser.add_argument("--methods", "--method", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--folds", type=int, help="default: 10 (up to 30 runs: one each); app: 5")
    parser.add_argument("--full-size", action="store_true", help="give `paper` all its trees")
    options.add_html(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from mpec.cli import pages

    runs = options.runs_of(arguments)
    found = runs.evaluate(arguments.methods, arguments.folds, arguments.full_size)
    options.report(arguments, found, pages.of_evaluation(found))
    return 0
