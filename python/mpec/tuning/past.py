"""An application's runs, judged: which is the best, and which changes let it down."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mpec.conf import settings, tunable
from mpec.jvm.protocol.run_records import AnalysedRun
from mpec.tuning.sizing import Sizing

# Runs of one configuration differ by about this factor.
NOISE = 1.1

# Clouds rent about this much memory with each core.
_MIB_PER_CORE = 4096


def cost(sizing: Sizing, seconds: float) -> float:
    """Core-hours, with memory counted as the cores that come with it."""
    return (sizing.cores + sizing.container_mib / _MIB_PER_CORE) / 2 * sizing.count * seconds / 3600


@dataclass(frozen=True)
class Trial:
    """`seconds` is scaled to the input size of the next run. It is infinite for a failure."""

    run: AnalysedRun
    sizing: Sizing
    seconds: float
    growth: float


class Past:
    def __init__(
        self, runs: Sequence[AnalysedRun], objective: str, data_bytes: float | None
    ) -> None:
        self._objective = objective
        finished = [run for run in runs if run["succeeded"]]
        # An error in the driver's own code ends a run cleanly, but early.
        usual_jobs = statistics.median(run["jobs"] for run in finished) if finished else 0
        whole = [run for run in finished if run["jobs"] >= usual_jobs * 0.75]
        self.data_bytes = data_bytes or (whole or runs)[-1]["resources"]["data_bytes"]
        self.trials = [self._trial(run, any(run is each for each in whole)) for run in runs]

        self.best = self.trials[0]
        self.rejected: list[tuple[str, Any]] = []
        self.fruitless = 0
        for trial in self.trials[1:]:
            self._judge(trial)

    def _trial(self, run: AnalysedRun, is_whole: bool) -> Trial:
        had = run["resources"]["data_bytes"]
        growth = self.data_bytes / had if had and self.data_bytes else 1.0
        # Bytes read differ a little with partitioning alone.
        growth = growth if abs(math.log(growth)) > math.log(1.25) else 1.0
        working = min(1.0, run["slot_ms"] / 3.6e6 / (run["core_hours"] or math.inf))
        seconds = run["seconds"] * (1 + working * (growth - 1)) if is_whole else math.inf
        return Trial(run, Sizing.of(run), seconds, growth)

    def seconds(self, sizing: Sizing) -> float:
        """The median of the runs with this sizing that finished."""
        times = [each.seconds for each in self.trials if each.sizing == sizing]
        finished = [time for time in times if time < math.inf]
        return statistics.median(finished) if finished else math.inf

    def score(self, sizing: Sizing, seconds: float) -> float:
        return cost(sizing, seconds) if self._objective == "cost" else seconds

    @property
    def worst_tolerated(self) -> float:
        """Settings that score above this are rolled back. The plugin gets it as a stored limit."""
        return self.score(self.best.sizing, self.seconds(self.best.sizing)) * NOISE

    def _judge(self, trial: Trial) -> None:
        best = self.best
        if trial.sizing == best.sizing:
            # The newest evidence about a sizing is what the next change should answer.
            self.best = trial
            return
        new, old = (self.score(each.sizing, self.seconds(each.sizing)) for each in (trial, best))
        lets_down = new > self.worst_tolerated
        is_leaner = cost(trial.sizing, 1) < cost(best.sizing, 1)
        # A gain within the noise must not earn more memory, or chance alone would make it grow.
        was_asked = any(tunable.EXECUTOR_MEMORY in each["conf"] for each in best.run["findings"])
        is_guess = trial.sizing.heap_mib > best.sizing.heap_mib and not (is_leaner or was_asked)
        is_better = new * (NOISE if is_guess else 1) < old
        if best.seconds == math.inf or is_better or (is_leaner and not lets_down):
            self.best = trial
            self.fruitless = 0 if is_leaner or new * NOISE < old else self.fruitless + 1
        else:
            self.fruitless += 1
            if lets_down and settings.TUNED.key in trial.run["settings"]:
                self.rejected += trial.sizing.changes_from(best.sizing).items()
