"""Multiplies on two hosts whose links are limited: against MLlib, and against our best plan."""

from __future__ import annotations

import argparse

import accuracy
import forecasts
import harness
import hosts
import speed
from cases import Case, mixed_cases
from harness import Setup

HEAP_MIB = 5120
# The seven families, with a quarter of the cells that `speed` has: MLlib is slow here.
SHAPES = (
    (2048, 2048, 2048),
    *((125_000, 128, 128), (128, 125_000, 128), (128, 128, 125_000)),
    *((4096, 4096, 128), (4096, 128, 4096), (128, 4096, 4096)),
)
CASES = {
    "spread": [Case(shape, scattered=each) for shape in SHAPES for each in (False, True)],
    # With both inputs on one host, the other's core can be had only by moving them.
    "lopsided": [
        Case(shape, partitions=1)
        for shape in ((8192, 512, 8192), (12288, 384, 6144), (16384, 256, 8192))
    ],
}
CONF = {
    "spark.master": hosts.MASTER,
    "spark.driver.host": hosts.DRIVER,
    "spark.driver.bindAddress": hosts.DRIVER,
    "spark.executor.instances": "2",
}


def score_forecasts(speeds: list[int], seconds: float, seed: int) -> None:
    with hosts.standalone(HEAP_MIB):
        for mbps in speeds:
            hosts.limit_links(mbps)
            setup = Setup(executors=2, heap_mib=HEAP_MIB, conf=CONF)
            runs = accuracy.in_setup(setup, mixed_cases(seed, (1e5, 2e7)), seconds)
            probed = runs[0]["cluster"]["network_mbps"]
            forecasts.report(f"links of {mbps} Mbit/s, probed at {probed:.0f}", runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mbps", type=int, nargs="+", default=[1000, 200])
    parser.add_argument("--cases", choices=CASES, default="spread")
    parser.add_argument("--against", nargs="*", default=["mllib", "best-plan"])
    parser.add_argument("--slow-rounds", type=int, default=1, help="for rivals that take over 2 s")
    parser.add_argument("--forecasts", type=float, metavar="SECONDS", help="score those instead")
    parser.add_argument("--seed", type=int, default=accuracy.SEED, help="of the forecasts' cases")
    arguments = parser.parse_args()
    hosts.enter_namespace()
    if arguments.forecasts:
        score_forecasts(arguments.mbps, arguments.forecasts, arguments.seed)
        return
    results = {}
    with hosts.standalone(HEAP_MIB):
        for mbps in arguments.mbps:
            hosts.limit_links(mbps)
            rows = results[f"{mbps} Mbit/s"] = []
            with harness.start(Setup(executors=2, heap_mib=HEAP_MIB, conf=CONF)) as spark:
                spark.run(harness.warm_up)
                probed = spark.run(harness.libraries)["network_mbps"]
                print(f"links of {mbps} Mbit/s, probed at {probed:.0f}")
                for case in CASES[arguments.cases]:
                    rows.append(
                        spark.run(
                            speed.measure, case, None, arguments.against, arguments.slow_rounds
                        )
                    )
                    speed.show(str(mbps), case, rows[-1])
    speed.summarise(results)
    choices = [[row["chosen"] for row in rows] for rows in results.values()]
    changed = sum(len(set(plans)) > 1 for plans in zip(*choices, strict=True))
    print(f"the plan changes with the link in {changed} of {len(choices[0])} cases")


if __name__ == "__main__":
    main()
