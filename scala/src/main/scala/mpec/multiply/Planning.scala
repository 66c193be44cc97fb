package mpec.multiply

import org.apache.spark.SparkContext

import mpec.cost.{Cluster, Problem}
import mpec.plan.{Advisor, Plan}

/** What a multiply needs from the application that it runs in. */
trait Planning {
  def sc: SparkContext

  /** @param mayRunProbe whether a job of one task may measure the executors' BLAS */
  def advisor(mayRunProbe: Boolean, otherCachedBytes: Double = 0): Advisor

  /** The best plan, which the steps of a loop share. */
  def tunedPlan(problem: Problem, advisor: Advisor): Plan

  /** Whether a plan that does not fit is refused. */
  def isStrict: Boolean

  /** Has the listener time a product, once something computes it. */
  def expect(product: PendingProduct): Unit

  final def cluster: Cluster = advisor(mayRunProbe = false).cluster
}
