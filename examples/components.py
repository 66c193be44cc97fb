"""Classifies scikit-learn's handwritten digits from 20 principal components.

mpec submit examples/components.py
"""

import json

from pyspark.ml import Pipeline
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession
from sklearn.datasets import load_digits

from mpec.ml import PCA

spark = SparkSession.builder.appName("components").getOrCreate()
images, labels = load_digits(return_X_y=True)
rows = zip(map(Vectors.dense, images), labels.tolist(), strict=True)
train, test = spark.createDataFrame(rows, ["pixels", "label"]).randomSplit([4.0, 1.0], seed=1)

stages = [PCA(k=20, inputCol="pixels", outputCol="features"), LogisticRegression(maxIter=15)]
model = Pipeline(stages=stages).fit(train)
(accuracy,) = model.transform(test).selectExpr("avg(int(prediction = label))").first()

print(json.dumps({"variance": sum(model.stages[0].explainedVariance), "accuracy": accuracy}))
spark.stop()
