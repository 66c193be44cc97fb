"""Choose the settings for an application's next run, from its history.

example:
  mpec tune nightly-etl --nodes 10x16x64g --objective cost
"""

import argparse

from mpec.cli import options
from mpec.conf import settings
from mpec.inputs.quantities import parse_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("app", help="the application's name, or its spark.mpec.app")
    parser.add_argument(
        "--objective", choices=settings.OBJECTIVE.parser, help="default: as last time, or time"
    )
    parser.add_argument("--nodes", help="count x cores x memory, such as 10x16x64g,2x8x32g")
    parser.add_argument("--input-size", help="of the next run, such as 200g (default: the last's)")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from mpec.jvm.home import Home
    from mpec.tuning.tuner import Tuner

    size = arguments.input_size and parse_size(arguments.input_size, "--input-size")
    options.report(
        arguments, Tuner(arguments.app, Home()).tune(arguments.objective, arguments.nodes, size)
    )
    return 0
