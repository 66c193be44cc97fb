package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{bytes, count, memorySetting}

object MultiplyOutOfMemory extends Rule[MultiplyFacts]("multiply-out-of-memory") {
  def check(facts: MultiplyFacts): Option[Finding] = when(facts.executorIsTheLimit) {
    import facts.{cluster, current, tiling}
    val heap = facts.heapForCurrent.map(memorySetting)
    val held =
      if (facts.conversionIsTheLimit)
        "toBlockMatrix gathers each block as boxed values, at about eight times its size"
      else
        s"one task holds ${count(tiling.inputBlocks, "input block")} and " +
          count(tiling.partialProducts, "partial product")
    finding(
      Severity.Error,
      s"${facts.problem} will run out of memory",
      s"$held; with the other tasks and cached " +
        s"data, ${bytes(current.peakBytes)} in all, in a ${bytes(cluster.heapBytes)} heap",
      facts.remedies(
        Seq("mpec.to_block_matrix in its place").filter(_ => facts.conversionIsTheLimit) :+ heap
          .fold("a smaller product")(size => s"${cluster.heapFlag} $size"): _*
      )
    )
  }
}
