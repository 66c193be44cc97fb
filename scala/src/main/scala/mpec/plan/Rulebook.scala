package mpec.plan

import mpec.cost.Cluster
import mpec.rules.{Finding, Workload}

/** The rules, as an advisor sees them. They read plans, so they lie above this package. */
trait Rulebook {
  def onMultiply(plans: Plans, advisor: Advisor): Seq[Finding]
  def onCluster(cluster: Cluster, defaultParallelism: Option[Int]): Seq[Finding]
  def onDataFrame(workload: Workload): Seq[Finding]
}
