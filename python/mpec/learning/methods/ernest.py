"""Ernest's model: a floor, work over machines, and terms that grow with machines."""

from __future__ import annotations

from collections.abc import Sequence

from mpec.learning.methods.published import non_negative
from mpec.learning.methods.sample import Sample
from mpec.learning.pricing import family
from mpec.learning.regressor import Regressor, Scaler


def fit(sample: Sample) -> Regressor:
    names: Sequence[str] = family(sample.features, "ernest")
    weights = non_negative(sample.features[names].to_numpy(), sample.seconds)
    base = dict(zip(names, weights.tolist(), strict=True))
    return Regressor(base, "exp", sample.floor, Scaler.fit(sample.features, []))
