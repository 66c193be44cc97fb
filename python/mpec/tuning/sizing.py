"""The settings that size a run, as one value."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from mpec.conf.tunable import (
    CORES,
    DRIVER_MEMORY,
    EXECUTOR_MEMORY,
    INSTANCES,
    MAX_CORES,
    OVERHEAD,
    PARALLELISM,
    SHUFFLE_PARTITIONS,
)
from mpec.inputs.quantities import parse_size
from mpec.jvm import units
from mpec.jvm.offline import any_bridge
from mpec.jvm.protocol.run_records import AnalysedRun, Resources
from mpec.jvm.protocol.runs import SizeOverhead

FIELD_OF_KEY = {
    EXECUTOR_MEMORY: "heap_mib",
    OVERHEAD: "overhead_mib",
    CORES: "cores",
    INSTANCES: "count",
    MAX_CORES: "count",
    DRIVER_MEMORY: "driver_mib",
    PARALLELISM: "parallelism",
    SHUFFLE_PARTITIONS: "shuffle_partitions",
}
LEAST_HEAP_MIB = 512


@dataclass(frozen=True)
class Sizing:
    """None leaves a setting to Spark. In local mode, the one executor's heap is the driver's."""

    heap_mib: int
    overhead_mib: int | None
    cores: int
    count: int
    driver_mib: int
    parallelism: int | None
    shuffle_partitions: int | None

    @classmethod
    def of(cls, run: AnalysedRun) -> Sizing:
        has, settings = run["resources"], run["settings"]

        def number(key: str) -> int | None:
            return int(settings[key]) if settings.get(key, "").isdecimal() else None

        cores = has["cores"] if has["executors"] else number(CORES) or 1
        # With dynamic allocation, or where nothing was asked for, what was granted is all we know.
        asked = (number(MAX_CORES) or 0) // cores if has["standalone"] else number(INSTANCES)
        return cls(
            heap_mib=int(has["heap_bytes"]) >> 20,
            overhead_mib=None
            if has["overhead_bytes"] is None
            else int(has["overhead_bytes"]) >> 20,
            cores=cores,
            count=1 if has["local"] else (not has["dynamic"] and asked) or has["executors"] or 1,
            driver_mib=0 if has["local"] else int(has["driver_heap_bytes"]) >> 20,
            parallelism=number(PARALLELISM),
            shuffle_partitions=number(SHUFFLE_PARTITIONS),
        )

    @property
    def total_cores(self) -> int:
        return self.cores * self.count

    @property
    def container_mib(self) -> int:
        """Heap and overhead, without Python's or off-heap memory."""
        return self.heap_mib + (self.overhead_mib or _default_overhead_mib(self.heap_mib))

    def changes_from(self, other: Sizing) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value != getattr(other, name)}

    def conf(self, has: Resources) -> dict[str, str]:
        """As Spark's settings, for the kind of cluster that a run's resources describe."""
        values = {key: getattr(self, name) for key, name in FIELD_OF_KEY.items()}
        values[MAX_CORES] = self.total_cores if has["standalone"] else None
        if has["dynamic"] or has["standalone"]:
            values[INSTANCES] = None
        if has["dynamic"]:
            values[MAX_CORES] = None
        if has["local"]:
            values = {key: values[key] for key in (PARALLELISM, SHUFFLE_PARTITIONS)}
            values[DRIVER_MEMORY] = self.heap_mib
        return {key: _written(key, value) for key, value in values.items() if value}


def _written(key: str, value: int) -> str:
    return units.memory_setting(value) if FIELD_OF_KEY[key].endswith("_mib") else str(value)


@functools.cache
def _default_overhead_mib(heap_mib: int) -> int:
    return math.ceil(any_bridge().call(SizeOverhead(heap_bytes=heap_mib << 20)) / 2**20)


def field_of(key: str, has: Resources) -> str:
    """The field of a sizing that a setting decides, given a run's resources."""
    return "heap_mib" if key == DRIVER_MEMORY and has["local"] else FIELD_OF_KEY[key]


def field_changes(conf: Mapping[str, str], run: AnalysedRun) -> dict[str, int]:
    """What a finding's settings ask of a sizing."""
    changes = {}
    for key, text in conf.items():
        if key in FIELD_OF_KEY:
            name = field_of(key, run["resources"])
            value = parse_size(text) >> 20 if name.endswith("_mib") else int(text)
            changes[name] = value // run["resources"]["cores"] if key == MAX_CORES else value
    return changes
