package mpec.rulebook

import org.scalatest.funsuite.AnyFunSuite

import mpec.Examples.rules
import mpec.conf.Tunable
import mpec.rulebook.run.RunFacts
import mpec.rules.Severity
import mpec.run.{Count, RunRecord, Runs}

class RunRulesSuite extends AnyFunSuite {
  private val even = Seq.fill(16)(2000L)
  private def healthy = new Runs().stage(even)
  private def findings(run: RunRecord) = rules.onRun(RunFacts(run))

  private def losing(reason: String) = {
    val runs = healthy
    runs.aggregator.executorRemoved("1", reason, 4000)
    runs
  }

  /** Each id, with a run that has the trouble and a twin that does not. */
  private val twins = Seq(
    ("executors-lost-to-memory", losing("exited with code 52"), losing("decommissioned")),
    ("spill", new Runs().stage(even, Count.SpilledBytes -> (1L << 20)), healthy),
    (
      "gc-pressure",
      new Runs().stage(even, Count.GcMs -> 400L),
      new Runs().stage(even, Count.GcMs -> 200L)
    ),
    ("skew", new Runs().stage(even :+ 60000L), new Runs().stage(even :+ 4000L)),
    ("too-few-tasks", new Runs().stage(Seq(8000, 8000)), healthy),
    (
      "too-many-tasks",
      new Runs().stage(Seq.fill(1000)(30L)),
      new Runs().stage(Seq.fill(1000)(300L))
    ),
    (
      "executors-not-granted",
      new Runs(conf = Map(Tunable.Instances -> "5")).stage(even),
      new Runs(conf = Map(Tunable.Instances -> "2")).stage(even)
    ),
    ("idle-executors", new Runs(executors = 16).stage(even), new Runs(executors = 4).stage(even)),
    ("cores-unused", new Runs(cores = 16).stage(even), new Runs(cores = 8).stage(even)),
    (
      "memory-unused",
      new Runs(conf = Map(Tunable.ExecutorMemory -> "64g")).stage(even),
      new Runs(conf = Map(Tunable.ExecutorMemory -> "2g")).stage(even)
    ),
    ("multiply-time", new Runs().stageOf("BlockMatrix.multiply(", even), healthy)
  )

  for ((id, troubled, twin) <- twins) test(s"$id is found, and not in a healthy twin") {
    assert(findings(troubled.ended).exists(_.id == id))
    assert(!findings(twin.ended).exists(_.id == id))
  }

  test("every rule about runs has twins here") {
    assert(twins.map(_._1).toSet == Rules.run.map(_.id).toSet)
  }

  test("the fix for tiny tasks names the setting that decided their number") {
    val run = new Runs().stage(Seq.fill(200)(100L), Count.ShuffleReadBytes -> 1000L).ended
    assert(
      findings(run).find(_.id == "too-many-tasks").get.conf == Map(Tunable.ShufflePartitions -> "8")
    )
  }

  test("with events dropped, only what was seen counts") {
    val run = new Runs(executors = 16).stage(even, Count.SpilledBytes -> (1L << 20)).ended
    assert(
      findings(run).size > 1 && findings(run.copy(droppedEvents = 1)).map(_.id) == Seq("spill")
    )
  }

  test("the most severe comes first, and a disabled rule is silent") {
    val run = losing("code 137").stage(Seq(8000, 8000)).ended
    assert(findings(run).map(_.severity).take(2) == Seq(Severity.Error, Severity.Warning))
    val left = Rules(Set("executors-lost-to-memory")).onRun(RunFacts(run))
    assert(left == findings(run).tail)
  }
}
