"""A random forest on the MPEC paper's features."""

from __future__ import annotations

import dataclasses

from sklearn.ensemble import RandomForestRegressor

from mpec.learning.methods.published import start
from mpec.learning.methods.sample import Sample
from mpec.learning.regressor import Regressor


def fit(sample: Sample) -> Regressor:
    regressor, inputs, times = start(sample)
    forest = RandomForestRegressor(random_state=0).fit(inputs, times)
    return dataclasses.replace(regressor, ensembles=[(1.0, forest)])
