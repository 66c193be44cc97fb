package mpec.rulebook.run

import mpec.cost.Heap
import mpec.rulebook.usage.PressureRule
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{bytes, memorySetting}

object RunMemoryUnused extends Rule[RunFacts]("memory-unused") {
  def check(facts: RunFacts): Option[Finding] = {
    import facts.{cluster, metrics, run}
    val isRelaxed =
      run.succeeded && run.stages.nonEmpty && !PressureRule.anyApplies(
        facts
      ) && metrics.gcMs < 0.08 * metrics.runMs &&
        ExecutorsLostToMemory.check(facts).isEmpty
    val wanted = facts.neededHeapBytes
    Some(wanted.max(Heap.ladder.head)).filter(isRelaxed && _ <= cluster.heapBytes / 2).map { heap =>
      val peak =
        if (run.peakHeapBytes > 0) s"the heap peaked at ${bytes(metrics.peakHeapBytes)}"
        else s"no stage read more than ${bytes(run.dataBytes.toDouble)}"
      val setting =
        memorySetting(Heap.ladder.find(_ >= heap).getOrElse(heap).min(cluster.heapBytes / 2))
      finding(
        Severity.Info,
        "memory is claimed but unused",
        s"$peak, nothing spilled, and each executor has ${bytes(cluster.heapBytes)}",
        s"${cluster.heapFlag} $setting",
        Map(cluster.heapKey -> setting)
      )
    }
  }
}
