package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{bytes, count, memorySetting}

object MultiplyOutOfMemory extends Rule[MultiplyFacts]("multiply-out-of-memory") {
  def check(facts: MultiplyFacts): Option[Finding] = when(facts.executorIsTheLimit) {
    import facts.{cluster, current, tiling}
    val heap = facts.heapForCurrent.map(memorySetting)
    finding(
      Severity.Error,
      s"${facts.problem} will run out of memory",
      s"one task holds ${count(tiling.inputBlocks, "input block")} and " +
        s"${count(tiling.partialProducts, "partial product")}; with the other tasks and cached " +
        s"data, ${bytes(current.peakBytes)} in all, in a ${bytes(cluster.heapBytes)} heap",
      facts.remedies(heap.fold("a smaller product")(size => s"${cluster.heapFlag} $size"))
    )
  }
}
