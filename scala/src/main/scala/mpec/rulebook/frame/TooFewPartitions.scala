package mpec.rulebook.frame

import mpec.rules.Workload
import mpec.util.Units.MiB

object TooFewPartitions
    extends PartitionRule("too-few-partitions", "the DataFrame leaves cores idle") {
  protected def applies(work: Workload, size: Double): Boolean =
    work.partitions <= work.cluster.slots / 2 && size / work.partitions >= 16 * MiB
}
