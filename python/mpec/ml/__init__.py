"""Stages for Spark ML's pipelines, which take the place of Spark's own."""

from pyspark.ml.feature import PCAModel

from mpec.ml.pca import PCA

__all__ = ["PCA", "PCAModel"]
