package mpec.rulebook.frame

import mpec.rules.Workload

object PartitionsTooLarge
    extends PartitionRule("partitions-too-large", "partitions are too large for a task's memory") {
  protected def applies(work: Workload, size: Double): Boolean =
    size / work.partitions > work.cluster.managedBytes / work.cluster.cores
}
