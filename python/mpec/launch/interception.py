"""Routes PySpark's own `BlockMatrix.multiply` through mpec in `auto` and `strict` mode."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable
from typing import Any

import wrapt

from mpec.conf.settings import MODE
from mpec.errors import MpecError, WillNotFitError
from mpec.jvm import live

_log = logging.getLogger("mpec")


def install() -> None:
    """Wraps the method now, or whenever MLlib is imported."""
    wrapt.register_post_import_hook(_wrap, "pyspark.mllib.linalg.distributed")


def _wrap(module: Any) -> None:
    plain = module.BlockMatrix.multiply

    @functools.wraps(plain)
    def multiply(self: Any, other: Any) -> Any:
        product = _intercept(self, other) if isinstance(other, module.BlockMatrix) else None
        return plain(self, other) if product is None else product

    module.BlockMatrix.multiply = multiply


def _intercept(left: Any, right: Any) -> Any | None:
    """The tuned product, or None where the plain multiply should run."""
    try:
        action = _ACTIONS.get(_mode())
        return None if action is None else action(left, right)
    except WillNotFitError:
        raise
    except Exception as error:
        # A cancelled or failed job is the application's own, and must not be run again.
        if "org.apache.spark.SparkException" in str(error).partition("\n\tat ")[0]:
            raise
        cause = str(error) if isinstance(error, MpecError) else f"{error}".partition("\n\tat ")[0]
        _warn_once(cause.replace("\n", " "))
        return None


def _mode() -> str:
    from pyspark.sql import SparkSession

    context = live.required_context()
    spark = SparkSession._instantiatedSession
    stated = spark.conf.get(MODE.key, None) if spark else context.getConf().get(MODE.key)
    mode = MODE.stated({MODE.key: stated}) or MODE.default
    # The listener reports a bad value at the start, but does not see a later one.
    if mode not in MODE.parser and stated != context.getConf().get(MODE.key):
        raise MpecError(f"{MODE.key} is {stated!r}, but must be one of {', '.join(MODE.parser)}")
    return mode


def _tune(left: Any, right: Any) -> Any:
    from mpec.api.operands.encoding import block_matrix, reference
    from mpec.jvm.protocol.products import MultiplyLikeMllib

    return block_matrix(
        live.bridge().call(MultiplyLikeMllib(left=reference(left), right=reference(right)))
    )


def _refuse_if_unfit(left: Any, right: Any) -> None:
    from mpec.api.advising import advise

    advice = advise(left, right, exact=True)
    if advice.current is not None and not advice.current.fits:
        raise WillNotFitError(f"{MODE.key} is strict, and {advice}")


@functools.lru_cache(maxsize=100)
def _warn_once(cause: str) -> None:
    _log.warning("[mpec] planning failed, so the plain multiply runs: %s", cause)


_ACTIONS: dict[str, Callable[[Any, Any], Any]] = {"auto": _tune, "strict": _refuse_if_unfit}
