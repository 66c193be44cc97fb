"""The next run's sizing: the rules' fixes, the replay's executor count, or one careful trial."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mpec.conf.tunable import DEFAULT_SHUFFLE_PARTITIONS
from mpec.errors import MpecError
from mpec.tuning.limits import Limits
from mpec.tuning.past import Past, cost
from mpec.tuning.sizing import FIELD_OF_KEY, Sizing, field_changes

Replay = Callable[[Sequence[int]], Sequence[float]]

_PARTITIONS = ("parallelism", "shuffle_partitions")
_WORTH_A_CHANGE = 1.05
_LEAST_RUNS_FOR_TRIALS = 2
_MOST_FRUITLESS_TRIALS = 3
_LEAST_EXPECTED_GAIN = 0.01

# Twice the tasks on twice the cores is taken to be 1.6 times as fast.
_SPLITTING_POWER = 0.7

# The driver tracks every task of a stage, and Spark's default heap holds about this many.
_TASKS_PER_DRIVER_GIB = 200_000


@dataclass(frozen=True)
class Proposal:
    sizing: Sizing
    reasons: dict[str, str]
    seconds: float


def propose(past: Past, limits: Limits, replay: Replay) -> Proposal:
    """`replay` gives the best run's time at other numbers of task slots."""
    best = past.best
    wanted, reasons = _by_rules(past, limits)
    proposal = _packed(past, limits, replay, wanted, reasons)
    tried = {each.sizing for each in past.trials}
    if proposal.sizing not in tried or not limits.packs(best.sizing):
        return proposal
    settled = Proposal(best.sizing, {}, past.seconds(best.sizing))
    is_exploring = (
        len(past.trials) >= _LEAST_RUNS_FOR_TRIALS and past.fruitless < _MOST_FRUITLESS_TRIALS
    )
    return (_trial(past, limits) if is_exploring and best.seconds < math.inf else None) or settled


def _by_rules(past: Past, limits: Limits) -> tuple[Sizing, dict[str, str]]:
    best = past.best
    changes: dict[str, int] = {}
    reasons: dict[str, str] = {}

    def ask(name: str, value: int, reason: str) -> None:
        changes[name], reasons[name] = value, reason

    # Findings come most severe first, and that one has the last word.
    for finding in reversed(best.run["findings"]):
        for name, value in field_changes(finding["conf"], best.run).items():
            # The replay decides the count, and more partitions come before fewer cores.
            if name not in ("count", "cores"):
                ask(name, value, f"{finding['message']} ({finding['id']})")
    if best.growth > 1:
        grown = f"the input is {best.growth:.1f} times as large"
        for name in _PARTITIONS:
            if now := changes.get(name, getattr(best.sizing, name)):
                ask(name, math.ceil(now * best.growth), grown)
        needed = int(limits.has["needed_heap_bytes"] * min(best.growth, 4)) >> 20
        if needed > changes.get("heap_mib", best.sizing.heap_mib):
            ask("heap_mib", math.ceil(needed / 512) * 512, grown)
    tasks = best.run["tasks"] * best.growth / max(best.run["stages"], 1)
    if (
        0
        < best.sizing.driver_mib
        < (needed := math.ceil(tasks / _TASKS_PER_DRIVER_GIB) * 1024)
        > 1024
    ):
        ask("driver_mib", needed, f"the driver tracks about {tasks:,.0f} tasks a stage")
    return limits.changed(best.sizing, **changes), reasons


def _packed(
    past: Past, limits: Limits, replay: Replay, wanted: Sizing, reasons: dict[str, str]
) -> Proposal:
    """The best way to pack executors like the wanted ones onto the nodes."""
    shapes = list(dict.fromkeys(limits.shapes(wanted)))
    if not shapes:
        raise MpecError(
            f"no executor of {wanted.container_mib} MiB with its overhead, or smaller, "
            "packs onto the nodes with the settings that may change"
        )
    had = max(past.best.run["resources"]["executors"], 1) * past.best.sizing.cores
    times = _estimates(past, limits, replay, shapes, had)
    scores = {each: past.score(each, times[each]) for each in shapes}
    good = [each for each in shapes if scores[each] <= min(scores.values()) * _WORTH_A_CHANGE]
    # Of those that are as good, the one that claims clearly less; or else the least change.
    sizing = min(good, key=lambda each: cost(each, 1) * (1 + 0.15 * len(each.changes_from(wanted))))
    seconds, cores = times[sizing], sizing.total_cores

    why = "executors, with their overhead, must pack onto the nodes"
    if limits.packs(wanted):
        took = past.best.run["seconds"]
        why = f"a replay takes {seconds:.0f} s on {cores} cores, against {took:.0f} s on {had}"
    reasons = {**reasons, **dict.fromkeys(sizing.changes_from(wanted), why)}
    for name in _PARTITIONS:
        count = getattr(sizing, name)
        if count and count < 4 * cores and cores != had:
            sizing = limits.changed(sizing, **{name: math.ceil(count / cores) * cores})
            reasons[name] = f"whole waves of tasks fill {cores} cores"
    return Proposal(sizing, reasons, seconds)


def _estimates(
    past: Past, limits: Limits, replay: Replay, shapes: list[Sizing], had: int
) -> dict[Sizing, float]:
    best, cpus = past.best, limits.has["task_cpus"]
    run = best.run
    times = np.array(replay([max(each.total_cores // cpus, 1) for each in shapes]))
    counts = [
        getattr(best.sizing, FIELD_OF_KEY[key]) or math.inf
        for key in run["resources"]["partition_keys"]
        if FIELD_OF_KEY[key] not in limits.pinned
    ]
    # Where a setting held the tasks to one wave, more of them will use cores that a replay cannot.
    if (tasks := min(counts, default=math.inf)) <= had / cpus:
        slots = np.array([each.total_cores / cpus for each in shapes])
        working = min(run["slot_ms"] / 1000 / tasks, run["seconds"])
        split = run["seconds"] - working * (1 - (tasks / slots) ** _SPLITTING_POWER)
        times = np.where(slots > tasks, np.minimum(times, split), times)
    if best.seconds < math.inf and run["seconds"]:
        times = times * past.seconds(best.sizing) / run["seconds"]
    return dict(zip(shapes, times.tolist(), strict=True))


def _neighbours(past: Past, limits: Limits) -> Iterator[Sizing]:
    """One step in one setting. Memory only grows: the rules, with evidence, are what shrink it."""
    best = past.best.sizing
    for key in past.best.run["resources"]["partition_keys"]:
        name = FIELD_OF_KEY[key]
        now = getattr(best, name) or DEFAULT_SHUFFLE_PARTITIONS
        for count in (now // 4, now // 2, now * 2):
            yield limits.changed(best, **{name: max(count, best.total_cores)})
    yield limits.changed(best, heap_mib=math.ceil(best.heap_mib * 1.5 / 256) * 256)
    step = max(best.count // 4, 1)
    for count in (best.count - step, best.count + step):
        if count:
            yield limits.changed(best, count=count)


def _trial(past: Past, limits: Limits) -> Proposal | None:
    import pandas as pd

    from mpec.tuning.search import Surrogate, expected_gain

    best = past.best.sizing
    tried = {each.sizing for each in past.trials}
    offered = [
        each
        for each in dict.fromkeys(_neighbours(past, limits))
        if each not in tried and limits.packs(each)
    ]
    if not offered:
        return None
    done = [each for each in past.trials if each.seconds < math.inf]
    rows = [
        (
            each.heap_mib,
            each.cores,
            each.count,
            each.parallelism or each.total_cores,
            each.shuffle_partitions or DEFAULT_SHUFFLE_PARTITIONS,
        )
        for each in (*offered, *(trial.sizing for trial in done))
    ]
    surrogate = Surrogate(
        pd.DataFrame(
            rows, columns=["memory", "cores", "executors", "parallelism", "shuffle"], dtype=float
        )
    )
    known = list(range(len(offered), len(rows)))
    mean, deviation = (
        each[: len(offered)]
        for each in surrogate.forecast(known, np.array([each.seconds for each in done]))
    )
    prices = np.log([past.score(each, 1) for each in offered])
    gains = expected_gain(mean + prices, deviation, math.log(past.score(best, past.seconds(best))))
    at = int(np.argmax(gains))
    if gains[at] < _LEAST_EXPECTED_GAIN:
        return None
    why = f"a trial: the model of {len(done)} runs expects a gain of {gains[at]:.0%}"
    return Proposal(
        offered[at], dict.fromkeys(offered[at].changes_from(best), why), math.exp(mean[at])
    )
