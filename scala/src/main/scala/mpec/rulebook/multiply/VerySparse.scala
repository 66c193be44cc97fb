package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{count, number, seconds}

object VerySparse extends Rule[MultiplyFacts]("very-sparse") {
  def applies(facts: MultiplyFacts): Boolean =
    facts.problem.kept.isEmpty && facts.problem.isTooSparseForBlocks

  def check(facts: MultiplyFacts): Option[Finding] = when(applies(facts)) {
    import facts.{problem, ways}
    finding(
      if (ways.isDoomed) Severity.Error else Severity.Warning,
      s"$problem is too sparse for blocks${if (ways.isDoomed) ", and will fail in them" else ""}",
      s"the left matrix has ${count(problem.left.blocks, "block")} of about ${number(problem.left.blockValues)} entries",
      ways.calling(
        facts.call.multiplyEntries,
        s"about ${seconds(facts.advisor.entries(problem).seconds)}"
      )
    ).costing(facts.current.seconds)
  }
}
