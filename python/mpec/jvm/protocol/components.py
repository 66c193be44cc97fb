"""The calls behind `mpec.ml.PCA`. A matrix passes in a file, as `block_file` writes it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypedDict

from mpec.jvm.protocol.base import Call, JvmObject
from mpec.jvm.protocol.operands import FrameFields


class CovarianceFields(TypedDict):
    """If it is not small, `block` vectors are to be multiplied by it at once."""

    width: int
    is_small: bool
    block: int


@dataclass(frozen=True, kw_only=True)
class OpenCovariance(Call[JvmObject]):
    frame: FrameFields


@dataclass(frozen=True, kw_only=True)
class DescribeCovariance(Call[CovarianceFields]):
    covariance: JvmObject
    components: int


@dataclass(frozen=True, kw_only=True)
class SumCovariance(Call[JvmObject]):
    covariance: JvmObject


@dataclass(frozen=True, kw_only=True)
class SumVariances(Call[float | None]):
    """None where the sum is not finite."""

    covariance: JvmObject


@dataclass(frozen=True, kw_only=True)
class ApplyCovariance(Call[None]):
    """The product takes the place of the vectors in the file."""

    covariance: JvmObject
    file: str


@dataclass(frozen=True, kw_only=True)
class ReleaseCovariance(Call[None]):
    covariance: JvmObject


@dataclass(frozen=True, kw_only=True)
class MakePcaModel(Call[JvmObject]):
    uid: str
    file: str
    shares: list[float]
