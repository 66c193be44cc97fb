"""What the next run may be: what packs onto the nodes, and what the user has pinned."""

from __future__ import annotations

import bisect
import dataclasses
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from mpec.tuning.nodes import Nodes, capacity, nodes_of_master
from mpec.tuning.past import Past
from mpec.tuning.sizing import LEAST_HEAP_MIB, Sizing

# More cores than this share one heap badly.
_MOST_CORES = 8


class Limits:
    def __init__(
        self,
        past: Past,
        nodes: Sequence[Nodes] | None,
        pinned: Collection[str],
        rejected: Collection[tuple[str, Any]],
    ) -> None:
        run = past.trials[-1].run
        self.has = run["resources"]
        self._base = past.best.sizing
        self._other_mib = int(self.has["other_bytes"]) >> 20
        self._rejected = rejected
        self.pinned = {*pinned, *(("cores", "count", "overhead_mib") if self.has["local"] else ())}
        self.pinned |= {"count"} if self.has["dynamic"] else set()
        stated = nodes or nodes_of_master(run["settings"].get("spark.master", ""))
        self.are_guessed = stated is None
        self.nodes = stated or self._seen(past)

    def _seen(self, past: Past) -> list[Nodes]:
        """The cores that a host has been seen to hold, and twice the first run's memory."""
        trials = [each for each in past.trials if each.run["resources"]["hosts"]] or past.trials
        hosts = [each.run["resources"]["hosts"] or [1] for each in trials]
        cores = max(max(held) * each.sizing.cores for held, each in zip(hosts, trials, strict=True))
        memory = max(hosts[0]) * (trials[0].sizing.container_mib + self._other_mib)
        return [Nodes(max(map(len, hosts)), cores, 2 * memory)]

    def most_executors(self, sizing: Sizing) -> int:
        return capacity(self.nodes, sizing.cores, sizing.container_mib + self._other_mib)

    def packs(self, sizing: Sizing) -> bool:
        return self.most_executors(sizing) >= (1 if self.has["dynamic"] else sizing.count)

    def changed(self, sizing: Sizing, **changes: Any) -> Sizing:
        """With those of the changes that are allowed."""
        allowed = {
            name: value
            for name, value in changes.items()
            if name not in self.pinned
            and ((name, value) not in self._rejected or value == getattr(self._base, name))
        }
        return dataclasses.replace(sizing, **allowed)

    def shapes(self, wanted: Sizing) -> Iterator[Sizing]:
        """Ways to pack executors like these. Each core keeps its memory, if a node has room."""
        cpus = self.has["task_cpus"]
        widest = min(_MOST_CORES, *(group.cores for group in self.nodes))
        widths = [wanted.cores] if self.are_guessed else range(cpus, widest + 1, cpus)
        for cores in dict.fromkeys([wanted.cores, *widths]):
            heap = max(wanted.heap_mib * cores // wanted.cores, min(wanted.heap_mib, 1024))
            shape = self._shrunk_to_fit(self.changed(wanted, cores=cores, heap_mib=heap))
            most = self.most_executors(shape)
            counts = {most, most * 3 // 4, most // 2, most // 4, wanted.total_cores // shape.cores}
            for count in sorted(counts | {wanted.count // 2, wanted.count}):
                # No step is larger than fourfold, since a replay is only an estimate.
                is_near = wanted.total_cores / 4 <= count * shape.cores <= wanted.total_cores * 4
                if (
                    count
                    and (is_near or count == most < wanted.count)
                    and self.packs(sized := self.changed(shape, count=count))
                ):
                    yield sized

    def _shrunk_to_fit(self, sizing: Sizing) -> Sizing:
        if "heap_mib" in self.pinned or sizing.heap_mib <= LEAST_HEAP_MIB:
            return sizing
        heaps = [
            sizing.heap_mib,
            *range((sizing.heap_mib - 1) // 128 * 128, LEAST_HEAP_MIB - 1, -128),
        ]
        smaller = [dataclasses.replace(sizing, heap_mib=heap) for heap in heaps]
        first = bisect.bisect_left(smaller, True, key=lambda each: self.most_executors(each) > 0)
        return smaller[min(first, len(smaller) - 1)]
