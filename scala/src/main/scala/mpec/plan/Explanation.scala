package mpec.plan

import mpec.messages.{ConsideredPlan, ExplanationFields}

/** The figures behind the pictures of one product's advice. */
final class Explanation(val plans: Plans, val advisor: Advisor) {
  import plans.{current, problem, recommended, tuned}

  val named: Seq[(String, Plan)] =
    Seq("current" -> current, "recommended" -> recommended, "tuned" -> tuned)

  /** Those three, and the best plan of each operator in the present blocks. */
  lazy val considered: Seq[(String, Plan)] =
    named ++ advisor.planner
      .asBlocked(problem)
      .filter(_.choice != tuned.choice)
      .map("considered" -> advisor.forecast(problem, _))

  /** MLlib's best plan at each block size, where one fits. */
  lazy val byBlockSize: Seq[(Double, Double)] =
    advisor.planner
      .mllibBySquareBlocks(problem)
      .filter(_.fits)
      .map(plan => (sizeOf(plan), advisor.forecast(problem, plan).seconds))
      .distinct

  /** Blocks need not be square, so their size is the longest side. */
  def sizeOf(plan: Plan): Double =
    plan.choice.block.toSeq
      .zip(problem.shape)
      .map { case (block, side) => side.min(block.toLong) }
      .max
      .toDouble

  def breakdown(plan: Plan): Seq[(String, Double)] = {
    val parts = advisor.pricer.model.secondsByKind(plan.terms)
    val scale = plan.seconds / parts.map(_._2).sum
    parts.map { case (kind, seconds) => kind -> seconds * scale }
  }

  def toJson: java.util.Map[String, Any] = toMessage.toJson

  private[mpec] def toMessage = ExplanationFields(
    plans = considered.map { case (role, plan) =>
      ConsideredPlan(role, plan.toMessage, sizeOf(plan), breakdown(plan))
    },
    byBlockSize = byBlockSize.map(point => Seq(point._1, point._2)),
    heapBytes = advisor.cluster.heapBytes
  )
}
