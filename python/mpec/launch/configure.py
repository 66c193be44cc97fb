"""Attaches mpec to a Spark session as it is made."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mpec.conf import settings, tunable
from mpec.errors import MpecError
from mpec.jvm import installation, live, startup

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Makes `builder.getOrCreate()` attach mpec's jar and listener to its session.

    The user's own jars and listeners stay, and no setting changes but in `auto` mode. If mpec
    cannot attach, the session works without it, and one warning says why.
    """
    if not hasattr(builder, "getOrCreate"):
        raise MpecError(f"configure takes SparkSession.builder, not a {type(builder).__name__}")
    create = builder.getOrCreate
    options: dict[str, Any] = builder._options

    def create_tuned() -> SparkSession:
        stated = dict(options)
        is_remote = "spark.remote" in options or "SPARK_REMOTE" in os.environ
        if live.active_context() is None and not is_remote:
            options.update(_tuned(options))
        try:
            return create()
        finally:
            # Were the builder used again, tuned values would pass for the user's own.
            options.clear()
            options.update(stated)

    def get_or_create() -> SparkSession:
        return startup.start(create_tuned, options)

    builder.getOrCreate = get_or_create  # type: ignore[method-assign]
    return builder


def _tuned(options: Mapping[str, Any]) -> dict[str, str]:
    from pyspark import SparkConf, SparkContext

    has_driver = "PYSPARK_GATEWAY_PORT" in os.environ or SparkContext._gateway is not None
    if has_driver:
        SparkContext._ensure_initialized()
    launched = dict(SparkConf().getAll()) if has_driver else installation.default_conf()
    conf = {**launched, **{key: str(value) for key, value in options.items()}}
    if settings.MODE.stated(conf) != "auto" or settings.TUNED.key in conf:
        return {}
    from mpec.launch.tuned import tuned_conf

    return tuned_conf(conf, too_late=[tunable.DRIVER_MEMORY] if has_driver else [])
