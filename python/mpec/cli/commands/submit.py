"""Run spark-submit with mpec attached.

example:
  mpec submit --master local[4] --conf spark.mpec.mode=auto app.py
"""

import argparse
import os

from mpec.errors import MpecError
from mpec.launch.submission import Submission


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="*", metavar="ARGS", help="as for spark-submit")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.arguments:
        raise MpecError("submit needs an application, as spark-submit does")
    submission = Submission(arguments.arguments)
    command = submission.command()
    try:
        # Replacing this process hands over its signals and its exit status.
        os.execve(command[0], command, submission.environment())
    except OSError as error:
        raise MpecError(f"cannot run {command[0]}: {error.strerror}") from None
