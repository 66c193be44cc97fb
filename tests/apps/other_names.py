"""MLlib calls that multiply under other names. The last one runs out of memory, unless the
argument is the code of its fix."""

import sys

from pyspark.ml.feature import PCA
from pyspark.ml.functions import array_to_vector
from pyspark.ml.recommendation import ALS
from pyspark.mllib.linalg.distributed import RowMatrix
from pyspark.sql import SparkSession

spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
spark.sparkContext.setLogLevel("INFO")

small = RowMatrix(spark.sparkContext.parallelize([[1.0, 2], [3, 5], [4, 4]], 1))
small.computeGramianMatrix()
small.computeCovariance()
small.computeSVD(1)
small.columnSimilarities().entries.count()

ratings = spark.range(9).selectExpr("int(id % 3) user", "int(id / 3) item", "float(id) rating")
ALS(rank=2, maxIter=1, numUserBlocks=1, numItemBlocks=1).fit(ratings).recommendForAllUsers(
    1
).collect()

exec("".join(sys.argv[1:]))
wide = spark.range(4, numPartitions=1).selectExpr("array_repeat(id / 2, 20000) v")
PCA(k=2, inputCol="v").fit(wide.select(array_to_vector("v").alias("v")))
