package mpec.rulebook.multiply

import mpec.plan.Plan
import mpec.rules.{Finding, Rule}
import mpec.util.Units
import mpec.util.Units.seconds

object FasterPlan extends Rule[MultiplyFacts]("faster-plan") {
  private val Speedup = 1.5

  def check(facts: MultiplyFacts): Option[Finding] = {
    val best = Seq(facts.plans.tuned, facts.plans.recommended).filter(_.fits)
    def gainIn(time: Plan => Double) =
      best.map(time(facts.current) / time(_)).foldLeft(1.0)(_ max _)
    // The gain that lasts, unless a cold JVM leaves less of it.
    val gain = gainIn(_.seconds).min(gainIn(plan => plan.seconds - plan.warmUpSeconds))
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
