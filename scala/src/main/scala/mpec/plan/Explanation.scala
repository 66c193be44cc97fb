package mpec.plan

import mpec.cost.{CallCost, EntriesCost}
import mpec.messages.{ConsideredPlan, ExplanationFields}

/** One way for the caller to get the product.
  *
  * @param how what it does, in a few words
  */
final case class Route(label: String, plan: Plan, how: String)

/** The figures behind the pictures of one product's advice. */
final class Explanation(val plans: Plans, val advisor: Advisor) {
  import plans.{current, problem, recommended, tuned}

  val named: Seq[(String, Plan)] =
    Seq("current" -> current, "recommended" -> recommended, "tuned" -> tuned)

  /** What the caller runs, and what would be better, the best first. */
  private[mpec] lazy val routes: Seq[Route] = {
    import advisor.call
    val collected = if (advisor.occasion.isCollected) "; then toLocalMatrix()" else ""
    val asItIs = Route(
      "as it is",
      current,
      s"MLlib ${if (problem.innerBlocksMatch) "on" else "refuses"} ${current.layoutText}$collected"
    )
    def own(cost: CallCost, plan: Plan) =
      Route(call.of(cost).takeWhile(_ != '('), plan, cost.summary)
    lazy val multiplied = {
      val cost = advisor.pricer.operator(tuned.operator)
      Route(call.multiply.takeWhile(_ != '('), tuned, s"${cost.name}, ${cost.summary}$collected")
    }
    call.only(problem) match {
      case Some(cost) =>
        own(cost, tuned) +: Seq(asItIs.copy(label = "whole product")).filter(_ =>
          problem.kept.isDefined
        )
      case None
          if problem.isTooSparseForBlocks && (!call.isTuned || tuned.operator == EntriesCost.Name) =>
        Seq(own(EntriesCost(), advisor.entries(problem)), asItIs)
      case None if call.isTuned => Seq(multiplied, asItIs.copy(label = "plain MLlib"))
      case None =>
        val areThin =
          problem.operands.forall(side => side.density * side.presentShare < Explanation.ThinBelow)
        Seq(asItIs, multiplied) ++ Seq(EntriesCost())
          .filter(_ => areThin)
          .map(own(_, advisor.entries(problem)))
    }
  }

  /** Those three, and the best plan of each operator in the present blocks. */
  lazy val considered: Seq[(String, Plan)] =
    named ++ advisor.planner
      .asBlocked(problem)
      .filter(_.choice != tuned.choice)
      .map("considered" -> advisor.forecast(problem, _))

  /** MLlib's best plan at each block size, where one fits. The named plans may beat the squares. */
  lazy val byBlockSize: Seq[(Double, Double)] =
    (advisor.planner.mllibBySquareBlocks(problem).map(advisor.forecast(problem, _)) ++ Seq(
      current,
      recommended
    ))
      .filter(_.fits)
      .groupBy(sizeOf)
      .map { case (size, same) => (size, same.map(_.seconds).min) }
      .toSeq
      .sortWith(_._1 < _._1)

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

private object Explanation {

  /** With so few entries, the route with no blocks is worth showing. */
  val ThinBelow = 0.01
}
