"""Predicts and tunes matrix multiplies and DataFrame queries on Apache Spark."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from mpec.api.advice import Advice, Finding, Plan, Query, Stage
from mpec.api.cluster import Cluster
from mpec.errors import MpecError, MpecWarning, WillNotFitError
from mpec.launch import interception
from mpec.launch.configure import configure

if TYPE_CHECKING:
    from mpec.api.advising import advise, findings
    from mpec.api.conversion import to_block_matrix, to_dataframe, to_numpy
    from mpec.api.entries import estimate_entries, multiply_entries
    from mpec.api.operands.frame import Frame
    from mpec.api.products import gram, multiply
    from mpec.api.projection import project
    from mpec.api.similarity import similar
    from mpec.cloud.choice import choose_cluster

# These load on first use: `mpec submit` imports this package in every Python worker.
_LAZY = {
    "advise": "mpec.api.advising",
    "findings": "mpec.api.advising",
    "gram": "mpec.api.products",
    "multiply": "mpec.api.products",
    "to_dataframe": "mpec.api.conversion",
    "to_block_matrix": "mpec.api.conversion",
    "to_numpy": "mpec.api.conversion",
    "project": "mpec.api.projection",
    "similar": "mpec.api.similarity",
    "multiply_entries": "mpec.api.entries",
    "estimate_entries": "mpec.api.entries",
    "choose_cluster": "mpec.cloud.choice",
    "Frame": "mpec.api.operands.frame",
}

__all__ = [
    "Advice",
    "Cluster",
    "Finding",
    "Frame",
    "MpecError",
    "MpecWarning",
    "Plan",
    "Query",
    "Stage",
    "WillNotFitError",
    "advise",
    "choose_cluster",
    "configure",
    "estimate_entries",
    "findings",
    "gram",
    "multiply",
    "multiply_entries",
    "project",
    "similar",
    "to_block_matrix",
    "to_dataframe",
    "to_numpy",
]


def __getattr__(name: str) -> Any:
    if name == "ml":
        return importlib.import_module("mpec.ml")
    if name not in _LAZY:
        raise AttributeError(f"module 'mpec' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__


interception.install()
