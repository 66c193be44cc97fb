package mpec.rulebook.cluster

import mpec.cost.Cluster

/** @param defaultParallelism `spark.default.parallelism`, where the user has set it */
final case class ClusterFacts(cluster: Cluster, defaultParallelism: Option[Int])
