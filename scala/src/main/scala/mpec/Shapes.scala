package mpec

import mpec.cost.{BlockSize, Cluster, Kept, Operand, Problem}
import mpec.plan.{Advice, Advisor}

/** A product known only by its shapes. What is left out takes MLlib's or the cluster's default. */
final case class Shapes(
    left: (Long, Long),
    right: (Long, Long),
    block: Option[BlockSize] = None,
    partitions: Option[Int] = None,
    density: Option[(Double, Double)] = None,
    splits: Int = 1,
    kept: Option[Kept] = None
) {
  def problem(cluster: Cluster): Problem = {
    val size = block.getOrElse(BlockSize.square(BlockSize.MllibDefault))
    val parts = partitions.getOrElse(cluster.slots)
    val (leftDensity, rightDensity) = density.getOrElse((1.0, 1.0))
    Problem(
      Operand.ofShape(left._1, left._2, (size.m, size.k), parts, leftDensity).inRowOrder,
      Operand.ofShape(right._1, right._2, (size.k, size.n), parts, rightDensity).inRowOrder,
      kept = kept
    )
  }

  def advise(advisor: Advisor): Advice = {
    if (splits < 1) throw new MpecException(s"splits must be at least 1, not $splits")
    val product = problem(advisor.cluster)
    val guesses = Seq(
      Some("The inputs are cached, with their blocks in row order."),
      Some(s"Blocks are MLlib's default, ${product.block}.").filter(_ => block.isEmpty),
      Some(s"The inputs have one partition a core, ${product.partitions}.").filter(_ =>
        partitions.isEmpty
      ),
      Some("Both matrices are dense.").filter(_ => density.isEmpty),
      Some(s"A density below ${Operand.SparseBelow} means sparse blocks.").filter(_ =>
        product.operands.exists(_.density < 1)
      )
    )
    advisor.withClusterFindings(advisor.assuming(guesses.flatten).multiply(product, splits))
  }
}
