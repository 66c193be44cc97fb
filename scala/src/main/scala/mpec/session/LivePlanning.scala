package mpec.session

import org.apache.spark.SparkContext

import mpec.conf.Tunable
import mpec.cost.Problem
import mpec.multiply.{PendingProduct, Planning}
import mpec.observe.LiveCluster
import mpec.plan.{Advisor, Plan, Pricer}
import mpec.rules.Finding
import mpec.util.Recent
import mpec.util.Units.MiB

/** Advisors and plans for the running cluster. */
final class LivePlanning(
    val sc: SparkContext,
    live: LiveSettings,
    learning: Learning,
    pending: PendingProducts
) extends Planning {
  private val blas = new ExecutorBlas(sc, live)
  private val tunedPlans = new Recent[(Problem, Pricer), Plan](100)

  def advisor(mayRunProbe: Boolean, otherCachedBytes: Double): Advisor = {
    // Rounded, so that the steps of a loop share one plan.
    val others = math.round(otherCachedBytes / (16 * MiB)) * 16 * MiB
    val seen = LiveCluster(sc, blas.timed(mayRunProbe)).copy(otherCachedBytes = others)
    learning
      .corrected(live.environment.advisor(seen, Some(sc.master)))
      .assuming(LiveCluster.assumptions(sc))
      .copy(defaultParallelism = defaultParallelism)
  }

  /** Every application pays for this, so it loads no model. */
  def clusterFindings: Seq[Finding] =
    live.environment.rules.onCluster(LiveCluster(sc, blas.atAGlance), defaultParallelism)

  def tunedPlan(problem: Problem, advisor: Advisor): Plan =
    tunedPlans.getOrElseUpdate((problem, advisor.pricer), advisor.planner.tuned(problem))

  def forgetPlans(): Unit = tunedPlans.clear()

  def isStrict: Boolean = live.environment.settings.isStrict

  def expect(product: PendingProduct): Unit = pending.add(product)

  private def defaultParallelism = live.atStart.get(Tunable.Parallelism).map(_.trim.toInt)
}
