package mpec.rulebook.cluster

import mpec.cost.Heap
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{MiB, bytes, count, memorySetting}

object LowMemoryPerCore extends Rule[ClusterFacts]("low-memory-per-core") {
  private val Least = 400 * MiB
  val Advised: Double = 1024 * MiB

  def check(facts: ClusterFacts): Option[Finding] = {
    import facts.cluster
    when(cluster.heapBytes / cluster.cores < Least) {
      val wanted = (cluster.cores * Advised).min(cluster.largestHeapBytes)
      val heap = memorySetting(Heap.ladder.takeWhile(_ <= wanted).lastOption.getOrElse(wanted))
      finding(
        Severity.Warning,
        "executors have little memory for each core",
        s"${count(cluster.cores.toDouble, "task")} share a ${bytes(cluster.heapBytes)} heap, " +
          s"so each can count on ${bytes(cluster.managedBytes / cluster.cores)}",
        s"${cluster.heapFlag} $heap; or fewer cores to an executor",
        Map(cluster.heapKey -> heap)
      )
    }
  }
}
