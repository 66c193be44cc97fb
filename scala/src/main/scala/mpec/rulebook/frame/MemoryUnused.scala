package mpec.rulebook.frame

import mpec.cost.{Cluster, Heap}
import mpec.rulebook.usage.PressureRule
import mpec.rules.{Finding, Rule, Severity, Workload}
import mpec.util.Units.{GiB, bytes, memorySetting}

object MemoryUnused extends Rule[Workload]("memory-unused") {
  def check(work: Workload): Option[Finding] = work.bytes.flatMap { size =>
    import work.{cluster, metrics}
    val forData = (size / cluster.executors + cluster.otherCachedBytes) / cluster.memoryFraction
    val needed = (2 * forData + Cluster.ReservedBytes)
      .max(1.5 * metrics.peakHeapBytes)
      .max(cluster.cores * GiB)
    Heap.ladder
      .find(_ >= needed)
      .filter(_ * 4 <= cluster.heapBytes && !PressureRule.anyApplies(work))
      .map { heap =>
        finding(
          Severity.Info,
          "executor memory is far above what this DataFrame needs",
          s"${bytes(heap)} would hold its data twice over, and the heap is ${bytes(cluster.heapBytes)}",
          s"${cluster.heapFlag} ${memorySetting(heap)}, unless other work needs more",
          Map(cluster.heapKey -> memorySetting(heap))
        )
      }
  }
}
