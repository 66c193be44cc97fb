package mpec.rulebook.frame

import mpec.rules.{Finding, Rule, Severity, Workload}
import mpec.util.Units.{bytes, count}

/** A rule whose fix is the ideal number of partitions. */
abstract class PartitionRule(id: String, headline: String) extends Rule[Workload](id) {
  protected def applies(work: Workload, bytes: Double): Boolean

  def check(work: Workload): Option[Finding] = work.bytes.filter(applies(work, _)).map { size =>
    finding(
      Severity.Warning,
      headline,
      s"${count(work.partitions.toDouble, "partition")} of about ${bytes(size / work.partitions)} " +
        s"run on ${count(work.cluster.slots.toDouble, "core")}, each with room for " +
        bytes(work.cluster.managedBytes / work.cluster.cores),
      work.repartitionFix(work.idealPartitions),
      work.repartitionConf(work.idealPartitions)
    )
  }
}
