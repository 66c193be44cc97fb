package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule}
import mpec.util.Units.count

object TooFewTasks extends Rule[MultiplyFacts]("too-few-tasks") {
  def check(facts: MultiplyFacts): Option[Finding] = {
    val (tasks, slots) = (facts.tiling.busyTasks, facts.cluster.slots.toDouble)
    when(tasks <= slots / 2) {
      finding(
        facts.speedSeverity,
        s"${facts.problem} leaves cores idle",
        s"it multiplies in ${count(tasks, "task")} on ${count(slots, "core")}, because MLlib " +
          "makes tasks from the blocks of the result and the partitions of the inputs",
        facts.remedies("more partitions, smaller blocks or more numMidDimSplits")
      )
    }
  }
}
