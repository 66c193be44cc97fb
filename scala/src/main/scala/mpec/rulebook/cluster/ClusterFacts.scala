package mpec.rulebook.cluster

import mpec.cost.Cluster

/** Whether a cluster's faults cost anything hangs on the work, so its rules give no warning.
  *
  * @param defaultParallelism `spark.default.parallelism`, where the user has set it
  */
final case class ClusterFacts(cluster: Cluster, defaultParallelism: Option[Int])
