"""Starts a Spark session with mpec's jar and listener in it."""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from mpec.jvm import installation, live

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_log = logging.getLogger("mpec")


def start(create: Callable[[], SparkSession], options: Mapping[str, Any]) -> SparkSession:
    """If mpec cannot attach, the session works without it, and one warning says why."""
    starts_jvm = not ({"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE"} & set(os.environ))
    if starts_jvm and "spark.remote" not in options:
        installation.find_java()
    with _environment(blas_threads(options.get("spark.task.cpus"))):
        spark = create()
    try:
        if not live.is_remote(spark):
            live.bridge()
    except Exception as error:
        _log.warning("[mpec] not attached; the application is unaffected: %s", error)
    return spark


def blas_threads(task_cpus: object) -> dict[str, str]:
    """The variable that matches a native BLAS's threads to one task slot, unless the user has.

    Spark sets it for executors, but in local mode tasks run in the driver.
    """
    is_set = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"} & set(os.environ)
    return (
        {} if is_set else {"OMP_NUM_THREADS": str(task_cpus) if str(task_cpus).isdigit() else "1"}
    )


@contextlib.contextmanager
def _environment(added: dict[str, str]) -> Iterator[None]:
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
