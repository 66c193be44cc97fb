"""What each command's HTML page has on it. The JVM draws and escapes it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mpec.history import analysis
from mpec.jvm.offline import any_bridge
from mpec.jvm.protocol.run_records import AnalysedRun
from mpec.jvm.protocol.views import BarFields, PagePart, RenderPage, SeriesFields

if TYPE_CHECKING:
    from mpec.calibration.calibrate import Calibration
    from mpec.cloud.choice import ClusterChoice, Option
    from mpec.learning.evaluation import Evaluation

_TIME_STEPS = 300

Style = Literal["line", "points", "mark"]


def render(command: str, parts: Iterable[PagePart]) -> str:
    return any_bridge().call(RenderPage(title=f"mpec {command}", parts=list(parts)))


def _texts(sentences: Iterable[str]) -> Iterator[PagePart]:
    return ({"text": sentence} for sentence in sentences)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> PagePart:
    return {"table": {"header": list(header), "rows": [list(map(str, row)) for row in rows]}}


def _series(name: str, style: Style, xs: Any, ys: Any) -> SeriesFields:
    return {"name": name, "style": style, "points": np.column_stack([xs, ys]).tolist()}


def _plot(title: str, x: str, y: str, *series: SeriesFields, log: bool = False) -> PagePart:
    return {"plot": {"title": title, "x": x, "y": y, "log": log, "series": list(series)}}


def of_analysis(found: analysis.Analysis) -> Iterator[PagePart]:
    for run in found.runs:
        yield {"heading": analysis.title(run)}
        yield {"text": run["verdict"]}
        yield from (PagePart(finding=finding) for finding in run["findings"])
        yield from _texts(analysis.facts(run))
        if run["timeline"]:
            yield _use_over_time(run)
        if run["replay"]:
            counts = [each["executors"] for each in run["replay"]]
            seconds = [each["seconds"] for each in run["replay"]]
            yield _plot(
                "Replay", "executors", "seconds", _series("estimated", "line", counts, seconds)
            )
            yield _table(*analysis.replay_table(run))
    yield from _texts(f"skipped: {reason}" for reason in found.skipped)


def _use_over_time(run: AnalysedRun) -> PagePart:
    """A stage's task time is spread evenly over its length."""
    edges = np.linspace(0, max(run["seconds"] * 1000, 1), _TIME_STEPS + 1)

    def covered(start: float, end: float) -> Any:
        return np.diff(np.clip(edges, start - run["start_ms"], end - run["start_ms"])) / edges[1]

    used = np.zeros(_TIME_STEPS)
    for stage in run["timeline"]:
        start, end = stage["start_ms"], stage["end_ms"]
        used += covered(start, end) * stage["totals"]["slot_ms"] / max(end - start, 1)
    held = np.zeros(_TIME_STEPS)
    for each in run["executors"]:
        slots = each["cores"] / run["resources"]["task_cpus"]
        held += covered(each["added_ms"], each["removed_ms"] or np.inf) * slots
    series = (
        _series("held", "line", edges[1:] / 1000, held),
        _series("running tasks", "line", edges[1:] / 1000, used),
    )
    return _plot("Executor use over time", "seconds", "task slots", *series)


def of_evaluation(found: Evaluation) -> Iterator[PagePart]:
    yield _table(*found.score_table())
    ends = [found.seconds.min(), found.seconds.max()]
    for method, predicted in found.predicted.items():
        series = (
            _series("held-out runs", "points", found.seconds, predicted),
            _series("exact", "line", ends, ends),
        )
        yield _plot(
            f"Predicted against measured: {method}",
            "measured seconds",
            "predicted seconds",
            *series,
            log=True,
        )
    if found.importance:
        bars = [
            BarFields(name=name, length=share, label=f"{share:.3f}")
            for name, share in found.ranked()
        ]
        yield {"bars": {"title": "Feature importance", "bars": bars}}
    yield from _texts(found.notes)


def of_calibration(found: Calibration) -> Iterator[PagePart]:
    yield _table(*found.hardware_table())
    yield from of_evaluation(found.evaluation)
    yield from _texts([str(found.queries)] if found.queries else [])


def of_cluster_choice(found: ClusterChoice) -> Iterator[PagePart]:
    yield from _texts(
        [found.verdict, *(line for text in found._needs for line in text.splitlines())]
    )
    if found.front:

        def drawn(name: str, style: Style, options: list[Option]) -> SeriesFields:
            return _series(name, style, [o.seconds for o in options], [o.usd for o in options])

        series = [drawn("front", "line", found.front), drawn("options", "points", found.front)]
        series += [drawn("chosen", "mark", [found.best])] if found.best else []
        yield _plot("Time against cost", "seconds", "USD", *series, log=True)
        yield _table(*found.front_table())
    yield from _texts(f"assumed: {sentence}" for sentence in found.assumptions)
