"""Builds the jars for Spark 3.5 and 4.x with sbt, so that the wheel carries both."""

import os
import runpy
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithJars(build_py):
    def run(self) -> None:
        sbt = runpy.run_path(str(Path(__file__).parent / "tools" / "sbt.py"))
        # `./run` builds them by itself, and only those that it needs.
        is_skipped = self.editable_mode and os.environ.get("MPEC_SKIP_JARS")
        if not is_skipped and sbt["run"]("spark3/install", "spark4/install") != 0:
            raise SystemExit("sbt could not build mpec's jars; its messages are above.")
        # The list of package data may have been made before the jars existed.
        self.__dict__.pop("data_files", None)
        super().run()


setup(cmdclass={"build_py": BuildWithJars})
