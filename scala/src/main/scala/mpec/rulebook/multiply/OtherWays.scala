package mpec.rulebook.multiply

import mpec.plan.{Advisor, Plan, Plans}
import mpec.rules.Remedy
import mpec.util.Units.{count, seconds}

/** The plans that a caller could run in place of MLlib's present one, as changes to make. */
final class OtherWays(plans: Plans, advisor: Advisor) {
  import OtherWays._
  import advisor.call
  import plans.{current, problem, recommended, tuned}

  val isDoomed: Boolean = !current.fits || !problem.innerBlocksMatch

  /** MLlib's best, of those that the caller's language can ask for. */
  private lazy val layout: Plan =
    if (!call.isPython || recommended.choice.splits == 1 || (recommended eq current)) recommended
    else {
      val plain = advisor.pricer.asBuilt(problem, current.choice)
      val found = advisor.planner.recommended(problem, plain, splits = Some(1))
      if (found eq plain) current else advisor.forecast(problem, found)
    }

  private def helps(plan: Plan) =
    plan.fits && (plan ne current) && (isDoomed || gainOf(plan) >= WorthAChange)

  /** The gain that lasts, unless a cold JVM leaves less of it. */
  def gainOf(plan: Plan): Double =
    (current.seconds / plan.seconds).min(warmSeconds(current) / warmSeconds(plan))

  /** A new layout needs new inputs, which its time leaves out, so it comes after mpec's plan. */
  lazy val better: Seq[Plan] = Seq(tuned, layout).filter(helps)

  def savedSeconds: Double =
    better.map(plan => warmSeconds(current) - warmSeconds(plan)).foldLeft(0.0)(_ max _)

  def remedies: Seq[Remedy] = better.map(remedy)

  def remedy(plan: Plan): Remedy = {
    val time = s"about ${seconds(plan.seconds)}"
    if (plan eq tuned) calling(call.multiply, time) else Remedy(rebuilt(plan), note = time)
  }

  def calling(expression: String, note: String): Remedy =
    if (call.hasRdds) Remedy(expression, code = Some(call.code(expression)), note = note)
    else Remedy(s"$expression in a session that is not Spark Connect's", note = note)

  /** Those plans; without one, `change`. */
  def or(change: String): Seq[Remedy] = if (better.isEmpty) Seq(Remedy(change)) else remedies

  private def rebuilt(plan: Plan): String = {
    import plan.choice.{block, partitions, splits}
    def sized(rows: Int, cols: Int, isFlipped: Boolean) =
      if (isFlipped) s"toBlockMatrix($cols, $rows)" else s"toBlockMatrix($rows, $cols)"
    val (left, right) =
      (sized(block.m, block.k, call.transposed._1), sized(block.k, block.n, call.transposed._2))
    val sides = if (left == right) s"both inputs by $left" else s"a by $left and b by $right"
    val last = if (splits > 1) s", then ${call.plain(splits)}" else ""
    s"for MLlib, build $sides from ${count(partitions.toDouble, "partition")}$last"
  }
}

object OtherWays {
  private val WorthAChange = 1.2

  def warmSeconds(plan: Plan): Double = plan.seconds - plan.warmUpSeconds
}
