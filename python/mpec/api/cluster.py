from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from mpec.inputs.quantities import parse_size, positive_int


@dataclass(frozen=True)
class Cluster:
    """A cluster to advise for. Sizes are text such as "16g", or a number of bytes.

    Args:
        executors: how many executors there are.
        cores: the task slots of one executor.
        memory: the heap of one executor.
        driver_memory: the driver's heap; Spark's default is 1g.
        node_memory: the memory of the smallest node, which bounds the heap that is advised.
        node_cores: the cores of the smallest node.
        local: whether this is `local[cores]`, where one JVM is driver and executor.
    """

    executors: int = 1
    cores: int = 1
    memory: str | int = "1g"
    driver_memory: str | int | None = None
    node_memory: str | int | None = None
    node_cores: int | None = None
    local: bool = False

    def __post_init__(self) -> None:
        self.to_dict()

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set, with sizes in bytes."""
        fields: dict[str, Any] = {"local": self.local}
        for name in ("executors", "cores", "node_cores"):
            if name != "node_cores" or self.node_cores is not None:
                fields[name] = positive_int(getattr(self, name), name)
        for name in ("memory", "driver_memory", "node_memory"):
            if name == "memory" or getattr(self, name) is not None:
                fields[name] = parse_size(getattr(self, name), name)
        return fields
