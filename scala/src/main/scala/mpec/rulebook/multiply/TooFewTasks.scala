package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.count

object TooFewTasks extends Rule[MultiplyFacts]("too-few-tasks") {
  override protected val repeats: Set[String] = Set(VerySparse.id)

  def check(facts: MultiplyFacts): Option[Finding] = {
    import facts.ways
    val (tasks, slots) = (facts.tiling.busyTasks, facts.cluster.slots.toDouble)
    lazy val wider = ways.better.filter(_.demand.tasks > slots / 2)
    when(tasks <= slots / 2 && wider.nonEmpty) {
      val waste = ways.savedSeconds
      finding(
        Severity.ofWaste(waste),
        s"${facts.problem} leaves cores idle",
        s"it multiplies in ${count(tasks, "task")} on ${count(slots, "core")}, because MLlib " +
          "makes tasks from the blocks of the result and the partitions of the inputs",
        wider.map(ways.remedy): _*
      ).costing(waste)
    }
  }
}
