package mpec.rulebook.multiply

import mpec.cost.Heap
import mpec.plan.Pricer
import mpec.rules.{Finding, Remedy, Rule, Severity}
import mpec.util.Units
import mpec.util.Units.count

object BlockTooLarge extends Rule[MultiplyFacts]("block-too-large") {
  def check(facts: MultiplyFacts): Option[Finding] = {
    val values = Pricer.longestArray(facts.problem.copy(denseOutput = true))
    when(values > Heap.LargestArray) {
      finding(
        Severity.Error,
        s"${facts.problem} has a block that the JVM cannot allocate",
        s"it has ${count(values, "value")}; an array holds ${Units.number(Heap.LargestArray)}",
        // mpec's plans give the product in the same blocks.
        facts.ways.remedies
          .find(_.code.isEmpty)
          .getOrElse(Remedy("build both inputs by toBlockMatrix(1000, 1000)"))
      )
    }
  }
}
