package mpec.rulebook.indirect

import mpec.cost.RowMatrixCost

/** A call of MLlib's that is a multiply under another name.
  *
  * @param frame what shows it in a call stack or a query plan
  * @param driverBytes what it needs on the driver, if it sums a Gram matrix there
  */
final case class IndirectCall(
    title: String,
    frame: String,
    replacement: String,
    driverBytes: Option[RowMatrixCost => Double]
)

object IndirectCall {
  private val Covariance =
    "mpec.gram(df, center=True), then its leading eigenvectors with scipy.sparse.linalg.eigsh"
  private val TopK = "mpec.similar(model.userFactors, model.itemFactors, metric=\"dot\", top_k=k)"

  val Pca: IndirectCall =
    IndirectCall("PCA", "feature.PCA.fit(", Covariance, Some(_.pcaDriverBytes))
  val Svd: IndirectCall = IndirectCall(
    "RowMatrix.computeSVD",
    "RowMatrix.computeSVD(",
    "mpec.gram(df), then its leading eigenvectors",
    Some(_.gramDriverBytes)
  )
  val Similarities: IndirectCall = IndirectCall(
    "RowMatrix.columnSimilarities",
    "RowMatrix.columnSimilarities",
    "mpec.similar on the columns, with top_k= or threshold=",
    None
  )
  val Als: IndirectCall =
    IndirectCall("ALS's recommend-for-all", "recommendation.ALSModel", TopK, None)

  /** Outer calls come before those that they make. */
  val inStacks: Seq[IndirectCall] = Seq(
    Pca,
    Pca.copy(frame = "RowMatrix.computePrincipalComponents"),
    Svd,
    IndirectCall(
      "RowMatrix.computeCovariance",
      "RowMatrix.computeCovariance(",
      "mpec.gram(df, center=True)",
      Some(_.gramDriverBytes)
    ),
    IndirectCall(
      "RowMatrix.computeGramianMatrix",
      "RowMatrix.computeGramianMatrix(",
      "mpec.gram(df)",
      Some(_.gramDriverBytes)
    ),
    Similarities,
    Als.copy(frame = "MatrixFactorizationModel.recommendProductsForUsers("),
    Als.copy(frame = "MatrixFactorizationModel.recommendUsersForProducts(")
  )
}
