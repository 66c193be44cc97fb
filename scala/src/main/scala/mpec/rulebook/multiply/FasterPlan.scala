package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule}
import mpec.util.Units
import mpec.util.Units.seconds

object FasterPlan extends Rule[MultiplyFacts]("faster-plan") {
  private val Speedup = 1.5

  def check(facts: MultiplyFacts): Option[Finding] = {
    val best = Seq(facts.plans.tuned, facts.plans.recommended).filter(_.fits).map(_.seconds)
    val gain = if (best.isEmpty) 1.0 else facts.current.seconds / best.min
    when(facts.current.fits && gain >= Speedup) {
      finding(
        facts.speedSeverity,
        s"${facts.problem} can run about ${Units.number(gain)} times faster",
        s"as it is, it shuffles ${Units.bytes(facts.current.demand.shuffleBytes)} and takes " +
          s"about ${seconds(facts.current.seconds)}",
        facts.remedies()
      )
    }
  }
}
