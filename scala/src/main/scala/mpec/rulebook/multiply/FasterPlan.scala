package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{bytes, number, seconds}

/** For a gain that no other rule has named the cause of. */
object FasterPlan extends Rule[MultiplyFacts]("faster-plan") {
  private val Speedup = 1.5

  override protected val repeats: Set[String] = MultiplyFacts.OfLayout

  def check(facts: MultiplyFacts): Option[Finding] = {
    import facts.{current, ways}
    val faster = ways.better.filter(plan => !ways.isDoomed && ways.gainOf(plan) >= Speedup)
    faster.headOption.map { best =>
      finding(
        Severity.ofWaste(ways.savedSeconds),
        s"${facts.problem} can run about ${number(current.seconds / best.seconds)} times faster",
        s"as it is, it shuffles ${bytes(current.demand.shuffleBytes)} and takes about ${seconds(current.seconds)}",
        faster.map(ways.remedy): _*
      ).costing(ways.savedSeconds)
    }
  }
}
