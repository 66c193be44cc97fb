package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units
import mpec.util.Units.count

object VerySparse extends Rule[MultiplyFacts]("very-sparse") {
  def check(facts: MultiplyFacts): Option[Finding] = when(facts.problem.isTooSparseForBlocks) {
    val left = facts.problem.left
    finding(
      Severity.Warning,
      s"${facts.problem} is too sparse for blocks",
      s"the left matrix has ${count(left.blocks, "block")} of about ${Units.number(left.blockValues)} entries",
      "mpec.multiply_entries(a, b); mpec.estimate_entries(a, b) gives the size of its result"
    )
  }
}
