package mpec.rulebook.multiply

import mpec.cost.{MllibCost, Term}
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{count, seconds}

object TooManyBlocks extends Rule[MultiplyFacts]("too-many-blocks") {
  override protected val repeats: Set[String] = Set(VerySparse.id)

  override protected val follows: Set[String] = Set(MultiplyOutOfMemory.id, ResultTooLarge.id)

  def check(facts: MultiplyFacts): Option[Finding] = {
    val steps = MllibCost.driverSteps(facts.problem)
    when(MllibCost.stallsDriver(facts.problem)) {
      val waste = steps * facts.advisor.model.rate(Term.IndexSteps)
      finding(
        Severity.ofWaste(waste),
        s"${facts.problem} will stall the driver",
        s"before any task starts it walks ${count(facts.problem.blockPairs, "pair")} of blocks " +
          s"on one core, for about ${seconds(waste)}",
        facts.ways.or("larger blocks"): _*
      ).costing(waste)
    }
  }
}
