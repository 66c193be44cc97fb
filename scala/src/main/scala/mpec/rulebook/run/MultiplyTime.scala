package mpec.rulebook.run

import mpec.plan.Call
import mpec.rules.{Finding, Remedy, Rule, Severity}
import mpec.run.{Count, Trait}
import mpec.util.{Language, Units}
import mpec.util.Units.seconds

object MultiplyTime extends Rule[RunFacts]("multiply-time") {
  def check(facts: RunFacts): Option[Finding] = {
    // The stage that sums MLlib's partial products bears the action's name, and is not counted.
    val ms = facts.run.stages
      .filter(each => each.isMultiply && !each.traits(Trait.Own))
      .map(_.totals(Count.SlotMs))
      .sum
      .toDouble
    val share = ms / facts.run.totals(Count.SlotMs).max(1)
    when(facts.isComplete && share >= 0.1) {
      val call = Call(Language.ofApplication(facts.conf.values))
      finding(
        Severity.Info,
        "much of the time goes to matrix multiplies",
        s"their stages took ${seconds(ms / 1e3)} of task time, ${Units.percent(share)} of all",
        Remedy(
          s"${call.multiply} in place of ${call.plain(1)}",
          code = Some(call.code(call.multiply))
        )
      )
    }
  }
}
