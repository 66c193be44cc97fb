package mpec.rulebook.run

import mpec.rules.{Finding, Rule, Severity, Workload}
import mpec.run.StageRecord
import mpec.util.Units.{count, seconds}

/** A rule about stages whose tasks are the wrong size. */
abstract class TaskCountRule(id: String, headline: String, method: String)
    extends Rule[RunFacts](id) {
  protected def applies(stage: StageRecord, facts: RunFacts): Boolean

  def check(facts: RunFacts): Option[Finding] = {
    val slots = facts.run.slots
    // A multiply's stages get advice of their own, which knows what sets their tasks.
    val stages =
      facts.run.stages.filter(each => slots > 0 && !each.isMultiply && applies(each, facts))
    val ms = stages.map(_.ms).sum.toDouble
    when(facts.matters(ms)) {
      val worst = stages.maxBy(_.ms)
      val forMemory = stages.map(_.totals.readBytes).max / Workload.taskBytes(facts.cluster)
      val wanted = math.ceil(forMemory / slots).toLong.max(1) * slots
      val conf = facts.partitionKeys(stages).map(_ -> wanted.toString).toMap
      finding(
        Severity.Warning,
        headline,
        s"${count(stages.size.toDouble, "stage")} took ${seconds(ms / 1e3)}; stage ${worst.id} ran " +
          s"${count(worst.tasks.toDouble, "task")} of about ${seconds(worst.medianTaskMs / 1e3)} on ${count(slots.toDouble, "core")}",
        if (conf.isEmpty) s"$method($wanted) before stage ${worst.id} (${worst.name})"
        else Finding.flags(conf),
        conf
      )
    }
  }
}
