package mpec.rulebook.run

import mpec.conf.Tunable
import mpec.rules.{Finding, Rule, Severity}
import mpec.run.Count
import mpec.util.Units.{bytes, count, memorySetting}

object ExecutorsLostToMemory extends Rule[RunFacts]("executors-lost-to-memory") {
  def check(facts: RunFacts): Option[Finding] = {
    import facts.{cluster, run}
    val (lost, tasks) = (run.executors.count(_.lostToMemory), run.totals(Count.OutOfMemoryTasks))
    when(lost + tasks > 0) {
      val heap = facts.largerHeap.map(cluster.heapKey -> memorySetting(_))
      // A container that is killed while its heap holds has run out of overhead.
      val overhead =
        Some(Tunable.Overhead -> memorySetting(2 * facts.conf.overheadBytes)).filter(_ =>
          tasks == 0
        )
      val conf = (heap ++ overhead).toMap
      finding(
        Severity.Error,
        "executors ran out of memory",
        s"${count(lost.toDouble, "executor")} and ${count(tasks.toDouble, "task")} were lost to it, with a heap of ${bytes(cluster.heapBytes)}",
        s"${Finding.flags(conf)}; or fewer cores to an executor",
        conf
      )
    }
  }
}
