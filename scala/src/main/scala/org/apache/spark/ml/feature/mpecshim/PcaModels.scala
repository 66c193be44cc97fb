package org.apache.spark.ml.feature.mpecshim

import org.apache.spark.ml.feature.PCAModel
import org.apache.spark.ml.linalg.{DenseMatrix, DenseVector}

object PcaModels {
  def apply(uid: String, components: DenseMatrix, shares: Array[Double]): PCAModel =
    new PCAModel(uid, components.toDenseColMajor, new DenseVector(shares))
}
