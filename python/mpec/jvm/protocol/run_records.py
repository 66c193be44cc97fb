"""One run of an application: as the REST API gave it, and as the jar has analysed it."""

from __future__ import annotations

from typing import TypedDict

from mpec.jvm.protocol.advice import FindingWithConf
from mpec.jvm.protocol.base import Long


class TaskCounts(TypedDict):
    tasks: Long
    failed_tasks: Long
    out_of_memory_tasks: Long
    slot_ms: Long
    executor_run_ms: Long
    cpu_ms: Long
    gc_ms: Long
    input_bytes: Long
    shuffle_read_bytes: Long
    shuffle_write_bytes: Long
    spilled_bytes: Long


class ApplicationFields(TypedDict):
    id: str
    name: str
    attempt: str | None
    spark_version: str
    start_ms: Long


class PulledTask(TaskCounts):
    peak_bytes: Long


class PulledStage(TypedDict):
    """Only tasks tell their time in a slot and their errors, so `totals` has 0 for those."""

    id: int
    attempt: int
    name: str
    details: str
    start_ms: Long
    end_ms: Long | None
    totals: TaskCounts
    tasks: list[PulledTask]


class PulledExecutor(TypedDict):
    id: str
    host: str
    cores: int
    added_ms: Long
    removed_ms: Long | None
    reason: str
    heap_bytes: Long
    managed_bytes: Long


class PulledRun(ApplicationFields):
    ended: bool
    last_ms: Long
    settings: dict[str, str]
    jobs_failed: list[bool]
    executors: list[PulledExecutor]
    stages: list[PulledStage]
    notes: list[str]


class ExecutorFields(TypedDict):
    id: str
    host: str
    cores: int
    added_ms: Long
    removed_ms: Long | None
    lost_to_memory: bool


class RunSummary(ApplicationFields, TaskCounts):
    """The history stores these fields too."""

    seconds: float
    ended: bool
    jobs: Long
    failed_jobs: Long
    stages: Long
    peak_heap_bytes: Long
    peak_managed_bytes: Long
    settings: dict[str, str]
    executors: list[ExecutorFields]
    dropped_events: Long
    notes: list[str]


class Resources(TypedDict):
    """`hosts` counts the executors on each. `other_bytes` is Python's and off-heap memory."""

    executors: int
    cores: int
    task_cpus: int
    heap_bytes: float
    driver_heap_bytes: float
    overhead_bytes: float | None
    other_bytes: float
    needed_heap_bytes: float
    data_bytes: Long
    hosts: list[int]
    local: bool
    standalone: bool
    dynamic: bool
    partition_keys: list[str]


class ReplayedTime(TypedDict):
    executors: int
    seconds: float
    core_hours: float


class AnalysedRun(RunSummary):
    """`timeline` has each stage's start, end and slot time, in milliseconds."""

    succeeded: bool
    core_hours: float
    findings: list[FindingWithConf]
    conf: dict[str, str]
    replay: list[ReplayedTime]
    resources: Resources
    timeline: list[list[Long]]
