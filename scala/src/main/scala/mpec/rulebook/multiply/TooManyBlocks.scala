package mpec.rulebook.multiply

import mpec.cost.{MllibCost, Term}
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{count, seconds}

object TooManyBlocks extends Rule[MultiplyFacts]("too-many-blocks") {
  def check(facts: MultiplyFacts): Option[Finding] = {
    val steps = MllibCost.driverSteps(facts.problem)
    when(MllibCost.stallsDriver(facts.problem)) {
      finding(
        Severity.Warning,
        s"${facts.problem} will stall the driver",
        s"before any task starts it walks ${count(facts.problem.blockPairs, "pair")} of blocks " +
          s"on one core, for about ${seconds(steps * facts.advisor.model.rate(Term.IndexSteps))}",
        facts.remedies("larger blocks")
      )
    }
  }
}
