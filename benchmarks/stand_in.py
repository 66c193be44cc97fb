"""The task CPU time of the programs in tests/programs.py: `auto` mode over `off` mode."""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

import harness
from harness import Setup

sys.path.append(str(harness.ROOT / "tests"))
import programs

TARGET = 1.1


class UnmeteredInputs(programs.Inputs):
    """Making the inputs costs both modes alike, and would hide a difference."""

    def of(self, array: Any) -> Any:
        group = self.context.getLocalProperty("spark.jobGroup.id")
        self.context.setJobGroup("inputs", "")
        matrix = super().of(array)
        self.context.setJobGroup(group, "")
        return matrix


def task_seconds(name: str, mode: str, block: int) -> tuple[float, float]:
    """CPU time, which is the JVM's alone, and run time, which includes waiting for Python."""
    spark = SparkSession.getActiveSession()
    context, group = spark.sparkContext, uuid.uuid4().hex
    spark.conf.set("spark.mpec.mode", mode)
    context.setJobGroup(group, "")
    with tempfile.TemporaryDirectory() as folder:
        for product in getattr(programs, name)(UnmeteredInputs(spark, block, Path(folder))):
            programs.rdd(product).count()
    context._jsc.sc().listenerBus().waitUntilEmpty()
    tracker, store = context.statusTracker(), context._jsc.sc().statusStore()
    jobs = tracker.getJobIdsForGroup(group)
    stages = [
        store.lastStageAttempt(stage)
        for stage in {each for job in jobs for each in tracker.getJobInfo(job).stageIds}
    ]
    for cached in context._jsc.getPersistentRDDs().values():
        cached.unpersist(True)
    return (
        sum(stage.executorCpuTime() for stage in stages) / 1e9,
        sum(stage.executorRunTime() for stage in stages) / 1e3,
    )


def compare(setup: Setup, names: list[str], block: int, rounds: int) -> float:
    print(f"\n{setup}, blocks of {block}\n{'':32}off CPU s  auto CPU s  CPU ratio  run ratio")
    worst = 0.0
    with harness.start(setup) as spark:
        spark.run(harness.warm_up)
        for name in names:
            # The first round warms up.
            runs = [
                [spark.run(task_seconds, name, mode, block) for mode in ("off", "auto")]
                for _ in range(rounds + 1)
            ][1:]
            (plain, plain_run), (tuned, tuned_run) = (
                [statistics.median(pair[mode][kind] for pair in runs) for kind in (0, 1)]
                for mode in (0, 1)
            )
            worst = max(worst, tuned / plain)
            ratios = f"{tuned / plain:11.2f}{tuned_run / plain_run:11.2f}"
            print(f"{name:32}{plain:9.3f}{tuned:12.3f}{ratios}", flush=True)
    return worst


def main() -> None:
    names = [program.__name__ for program in programs.PROGRAMS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=names, default=names)
    parser.add_argument("--blocks", nargs="+", type=int, default=[20, 500])
    parser.add_argument("--executors", nargs="+", type=int, default=[0, 2], help="0 is local[2]")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path[-1:] + sys.path[:1])
    retained = {"spark.ui.retainedStages": "100000", "spark.ui.retainedJobs": "100000"}
    worst = max(
        compare(Setup(executors, 3072, conf=retained), options.programs, block, options.rounds)
        for executors in options.executors
        for block in options.blocks
    )
    print(f"\nhighest CPU ratio {worst:.2f}; the target is {TARGET}")


if __name__ == "__main__":
    main()
