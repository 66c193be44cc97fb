package mpec.rulebook.run

import mpec.rules.{Finding, Rule, Severity}
import mpec.run.StageRecord
import mpec.util.Units.{bytes, seconds}

object Skew extends Rule[RunFacts]("skew") {
  def check(facts: RunFacts): Option[Finding] = {
    def wait(stage: StageRecord) = (stage.taskMs.last - stage.medianTaskMs).toDouble
    val skewed = facts.run.stages.filter { stage =>
      val readsMore = stage.largestTaskBytes > 3.0 * stage.totals.readBytes / stage.tasks
      // The first tasks in a JVM are slow too, so without more data the gap must be wide.
      val standsOut =
        if (readsMore) stage.taskMs.last > 3 * stage.medianTaskMs
        else wait(stage) > (5.0 * stage.medianTaskMs).max(3000)
      stage.tasks >= 4 && standsOut && stage.taskMs.last > 0.4 * stage.ms
    }
    when(facts.matters(skewed.map(wait).sum)) {
      val worst = skewed.maxBy(wait)
      val conf = Map(
        "spark.sql.adaptive.enabled" -> "true",
        "spark.sql.adaptive.forceOptimizeSkewedJoin" -> "true"
      )
      finding(
        Severity.Warning,
        "one task holds up its stage",
        s"in stage ${worst.id} (${worst.name}) the longest task took ${seconds(worst.taskMs.last / 1e3)} and the " +
          s"median ${seconds(worst.medianTaskMs / 1e3)}; the largest read ${bytes(worst.largestTaskBytes.toDouble)} " +
          s"of ${bytes(worst.totals.readBytes.toDouble)}",
        s"repartition by a key that spreads evenly; for a join, ${Finding.flags(conf)}"
      )
    }
  }
}
