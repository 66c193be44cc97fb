package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{bytes, memorySetting}

object ExecutorMemoryLow extends Rule[MultiplyFacts]("executor-memory-low") {

  /** More memory than this many times the present heap is no longer the simple way out. */
  private val ReasonableGrowth = 8

  def check(facts: MultiplyFacts): Option[Finding] =
    if (!facts.executorIsTheLimit) None
    else {
      import facts.cluster
      val forCurrent = facts.heapForCurrent.filter(_ <= ReasonableGrowth * cluster.heapBytes)
      val needed = forCurrent.map(_ -> "as it is laid out").orElse {
        facts.heapFor(facts.plans.recommended).map(_ -> "even in the recommended layout")
      }
      needed.filter(_._1 > cluster.heapBytes).map { case (heap, layout) =>
        finding(
          Severity.Warning,
          "executor memory is below what this multiply needs",
          s"$layout it needs a heap of ${bytes(heap)}, and has ${bytes(cluster.heapBytes)}",
          s"${cluster.heapFlag} ${memorySetting(heap)}",
          Map(cluster.heapKey -> memorySetting(heap))
        )
      }
    }
}
