package mpec.rulebook.run

import mpec.conf.Tunable
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.count

object CoresUnused extends Rule[RunFacts]("cores-unused") {
  def check(facts: RunFacts): Option[Finding] = {
    import facts.{cores, run}
    val widest = run.stages.map(_.tasks).foldLeft(0L)(_ max _)
    val needed = math.ceil(widest.toDouble / facts.executors.max(1)).toInt * facts.conf.taskCpus
    when(run.ended && widest > 0 && needed <= cores / 2) {
      val conf =
        if (facts.conf.isLocal) Map.empty[String, String] else Map(Tunable.Cores -> needed.toString)
      finding(
        Severity.Info,
        "cores are claimed but unused",
        s"no stage had more than ${count(widest.toDouble, "task")}, on ${count(run.slots.toDouble, "core")}",
        s"more partitions; or ${if (conf.isEmpty) s"--master local[$needed]"
          else Finding.flags(conf)}",
        conf
      )
    }
  }
}
