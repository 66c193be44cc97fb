"""Chooses an application's next settings from its history, and stores them in home."""

from __future__ import annotations

import hashlib
import json
import math
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mpec.conf import formats, settings
from mpec.errors import MpecError
from mpec.jvm import units
from mpec.jvm.home import Home
from mpec.jvm.protocol.runs import ListPastRuns, ReplayRun
from mpec.text import terminal
from mpec.tuning.limits import Limits
from mpec.tuning.nodes import parse_nodes
from mpec.tuning.past import NOISE, Past
from mpec.tuning.proposal import Proposal, propose
from mpec.tuning.sizing import field_of

_LONGEST_RUN_MS = 24 * 3600 * 1000
_MOST_REJECTED = 200


class NoHistoryError(MpecError):
    pass


@dataclass(frozen=True)
class Tuning:
    """`conf` is the next run's sizing, `previous` the last run's, and `untuned` the user's own.

    `reasons` says why, for each key that differs from the last run.
    """

    application: str
    runs: int
    objective: str
    conf: dict[str, str]
    previous: dict[str, str]
    untuned: dict[str, str]
    reasons: dict[str, str]
    predicted_seconds: float | None
    assumptions: list[str]

    @property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.conf, sort_keys=True).encode()).hexdigest()[:12]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        expected = (
            f": about {units.durations([self.predicted_seconds])[0]}"
            if self.predicted_seconds
            else ""
        )
        runs = "one run" if self.runs == 1 else f"{self.runs} runs"
        heading = f"{self.application}, for least {self.objective}, from {runs}{expected}"
        rows = [
            [key, self.previous.get(key, "default"), value, self.reasons.get(key, "")]
            for key, value in self.conf.items()
        ]
        flags = " ".join(f"--conf {key}={value}" for key, value in self.conf.items())
        parts = [
            terminal.plain(heading),
            terminal.table(["setting", "last run", "next run", "why"], rows),
            flags,
        ]
        return "\n\n".join(
            [*parts, *(f"assumed: {terminal.plain(each)}" for each in self.assumptions)]
        )


class Tuner:
    def __init__(self, application: str, home: Home) -> None:
        self._application, self._home = application, home
        found = home.call(ListPastRuns(application=application))
        self._runs = [run for run in found["applications"] if not run["dropped_events"]]
        self._file, self._skipped = found["tuned_file"], found["skipped"]
        if partial := len(found["applications"]) - len(self._runs):
            self._skipped.append(f"Runs whose events Spark dropped are left out: {partial}.")
        if not self._runs:
            known = ", ".join(map(repr, found["known"][:10]))
            hint = (
                f"it has {known}"
                if known
                else "run it with mpec attached, or see `mpec analyze --save`"
            )
            hint = self._skipped[-1] if partial else hint
            raise NoHistoryError(f"the history has no run of {application!r}: {hint}")
        self._stored = self._read_stored()

    def _read_stored(self) -> Mapping[str, Any]:
        stored = self._home.read_document(self._file, formats.TUNED_VERSION)
        try:
            return {
                "objective": stored["objective"]
                if stored["objective"] in settings.OBJECTIVE.parser
                else settings.OBJECTIVE.default,
                "nodes": stored["nodes"] and str(stored["nodes"]),
                "rejected": [
                    (str(name), value and int(value)) for name, value in stored["rejected"]
                ],
            }
        except (KeyError, TypeError, ValueError):
            return {"rejected": []}

    def tune(
        self,
        objective: str | None = None,
        nodes: str | None = None,
        data_bytes: float | None = None,
        pinned: Collection[str] = (),
    ) -> Tuning:
        """The objective and the nodes are remembered. `pinned` has the keys that may not change."""
        objective = objective or self._stored.get("objective", settings.OBJECTIVE.default)
        if objective not in settings.OBJECTIVE.parser:
            raise MpecError(f"the objective is {objective!r}, but must be time or cost")
        nodes = (
            nodes or self._stored.get("nodes") or self._runs[-1]["settings"].get(settings.NODES.key)
        )
        past = Past(self._runs, objective, data_bytes)
        fields = {field_of(key, self._runs[-1]["resources"]) for key in pinned}
        rejected = [*self._stored["rejected"], *past.rejected]
        limits = Limits(past, parse_nodes(nodes) if nodes else None, fields, rejected)

        def replay(slots: Sequence[int]) -> Sequence[float]:
            best = past.best.run
            request = ReplayRun(
                application=self._application,
                id=best["id"],
                start_ms=best["start_ms"],
                slots=list(slots),
            )
            return self._home.call(request)

        tuning = self._explained(past, limits, propose(past, limits, replay), objective)
        self._store(tuning, past, nodes, rejected)
        return tuning

    def _explained(self, past: Past, limits: Limits, proposal: Proposal, objective: str) -> Tuning:
        last = past.trials[-1]
        conf, previous = proposal.sizing.conf(limits.has), last.sizing.conf(limits.has)
        back = "rolled back: the last run " + (
            "failed" if last.seconds == math.inf else "was no better"
        )
        changed = proposal.sizing.changes_from(past.best.sizing)

        def reason(key: str) -> str:
            name = field_of(key, limits.has)
            name = "cores" if name == "count" and name not in changed else name
            return proposal.reasons.get(name, back) if name in changed else back

        untuned = [each for each in past.trials if settings.TUNED.key not in each.run["settings"]]
        guessed = "Nodes hold what they have been seen to, and twice the memory: see --nodes."
        return Tuning(
            self._application,
            len(self._runs),
            objective,
            conf,
            previous,
            (untuned or past.trials)[-1].sizing.conf(limits.has),
            {key: reason(key) for key, value in conf.items() if previous.get(key) != value},
            proposal.seconds if past.best.seconds < math.inf else None,
            [*([guessed] if limits.are_guessed else []), *self._skipped],
        )

    def _store(
        self, tuning: Tuning, past: Past, nodes: str | None, rejected: list[tuple[str, Any]]
    ) -> None:
        # A run with no end may still be going, so what it rules out is not yet for ever.
        recent = time.time() * 1000 - _LONGEST_RUN_MS
        is_open = any(not run["ended"] and run["start_ms"] > recent for run in self._runs)
        lasting = list(dict.fromkeys(self._stored["rejected"] if is_open else rejected))
        is_trial = tuning.conf != past.best.sizing.conf(past.best.run["resources"])
        slowest = past.worst_tolerated if is_trial and tuning.objective == "time" else math.inf
        document = {
            "format": formats.TUNED,
            "version": formats.TUNED_VERSION,
            "id": tuning.id,
            **{
                name: getattr(tuning, name)
                for name in ("application", "objective", "conf", "reasons")
            },
            "nodes": nodes,
            "rejected": lasting[-_MOST_REJECTED:],
            "slowest_seconds": min(slowest, 1e12),
            "largest_data_bytes": past.data_bytes * NOISE,
        }
        self._home.write(self._file, json.dumps(document, indent=2))
