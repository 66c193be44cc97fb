"""Scores the embedded model on plain MLlib multiplies that it was not fitted to.

Prints the time error, Spark's task counts and shuffle bytes against the predicted ones, and how
long `advise` takes.
"""

from __future__ import annotations

import argparse
import random
import statistics
import time
from itertools import islice
from typing import Any

import harness
import mpec
from cases import Case, random_cases
from harness import Setup
from mpec.calibration import trials
from mpec.jvm import live
from mpec.jvm.protocol.trials import SumStages

SEED = 7


def measure(case: Case, repeats: int) -> dict[str, Any]:
    context = live.required_context()
    with harness.inputs(case) as (a, b):
        plan = mpec.advise(a, b, splits=case.splits).current
        if not plan.fits:
            return {}
        times = [trials.seconds(lambda: trials.plain(a, b, case.splits)) for _ in range(repeats)]
    context._jsc.sc().listenerBus().waitUntilEmpty()
    tracker = context.statusTracker()
    # The newest job's stages are the two input shuffles, the multiply and the sum.
    stages = sorted(tracker.getJobInfo(max(tracker.getJobIdsForGroup())).stageIds)
    return {
        "plan": plan,
        "seconds": statistics.median(times),
        "tasks": tracker.getStageInfo(stages[-2]).numTasks,
        "shuffle_bytes": live.bridge().call(SumStages(ids=stages))["shuffle_write_bytes"],
    }


def score(setup: Setup, cases: list[Case], repeats: int) -> list[dict[str, Any]]:
    results = []
    with harness.start(setup) as spark:
        if repeats > 1:
            spark.run(harness.warm_up)
        for case in cases:
            if result := spark.run(measure, case, repeats):
                results.append(result)
                predicted, real = result["plan"].seconds, result["seconds"]
                print(f"{case!s:50} {predicted:6.2f} s predicted, {real:6.2f} s", flush=True)
    equal = sum(result["tasks"] == result["plan"].tasks for result in results)
    worst = max(
        abs(result["plan"].shuffle_bytes / result["shuffle_bytes"] - 1) for result in results
    )
    print(
        f"{setup}: task counts equal in {equal} of {len(results)}; shuffle bytes within {worst:.1%}"
    )
    return results


def report_times(results: list[dict[str, Any]]) -> None:
    measured = [result["seconds"] for result in results]
    error = harness.median_error([result["plan"].seconds for result in results], measured)
    baseline = harness.median_error([statistics.median(measured)] * len(measured), measured)
    ranges = [result["plan"].seconds_range for result in results]
    inside = sum(low <= real <= high for (low, high), real in zip(ranges, measured, strict=True))
    print(f"median time error {error:.0%}; always predicting the median gives {baseline:.0%}")
    print(
        f"times span {max(measured) / min(measured):.0f}x; {inside} of {len(results)} are in range"
    )


def report_latency() -> None:
    draw = random.Random(SEED)
    times = []
    for _ in range(220):
        m, k, n = (int(10 ** draw.uniform(0, 9)) for _ in range(3))
        cluster = mpec.Cluster(executors=draw.choice((1, 4, 100)), cores=8, memory="16g")
        start = time.perf_counter()
        mpec.advise((m, k), (k, n), cluster=cluster)
        times.append(1000 * (time.perf_counter() - start))
    warm = times[20:]
    print(f"advise, warm: median {statistics.median(warm):.0f} ms, slowest {max(warm):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["time", "cluster", "latency"])
    parts = parser.parse_args().parts
    if "time" in parts:
        cases = list(islice(random_cases(SEED, (1e5, 5e7)), 35))
        report_times(score(Setup(), cases, repeats=3))
    if "cluster" in parts:
        cases = list(islice(random_cases(SEED + 1, (2e5, 4e6)), 35))
        score(Setup(executors=4, heap_mib=1024), cases, repeats=1)
    if "latency" in parts:
        report_latency()


if __name__ == "__main__":
    main()
