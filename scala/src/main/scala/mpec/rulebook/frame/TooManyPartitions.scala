package mpec.rulebook.frame

import mpec.rules.Workload
import mpec.util.Units.MiB

object TooManyPartitions
    extends PartitionRule("too-many-partitions", "the DataFrame runs as many tiny tasks") {
  protected def applies(work: Workload, size: Double): Boolean =
    !(work.shuffles && work.adaptive) && work.partitions > 20 * work.idealPartitions &&
      size / work.partitions < MiB
}
