package mpec.rulebook

import mpec.conf.Tunable
import mpec.messages.{AnalysedRun, Resources, TimelineStage}
import mpec.plan.Verdict
import mpec.rulebook.run.RunFacts
import mpec.rules.Finding
import mpec.run.{Count, RunRecord, StageRecord, Trait}
import mpec.util.Units.{GiB, MiB, bytes, count, seconds}

/** One run with its findings, and with what the tuner needs to know of it. */
object RunAnalysis {
  private val HourMs = 3.6e6
  private val Sizes = {
    import Tunable._
    Seq(Overhead, PythonMemory, DriverOverhead, ResultSize, AdaptiveBroadcast)
  }

  def apply(run: RunRecord, rules: Rules, warnedQueries: Set[Long] = Set.empty): AnalysedRun = {
    val facts = RunFacts(run, warnedQueries = warnedQueries)
    val findings = rules.onRun(facts)
    val coreHours = run.heldSlotMs * run.conf.taskCpus / HourMs
    val wasted =
      findings.filter(_.callsForAction).flatMap(_.wastedSeconds).sum / run.seconds.max(1e-3)
    AnalysedRun(
      run.summary,
      outcome = run.outcome.name,
      verdict = run.outcome.verdict,
      upshot = Verdict.upshot(findings),
      facts = sentences(facts),
      cause = run.outcome.cause.map(_.toString),
      succeeded = run.outcome.isClean,
      needsMore = run.outcome.needsMore,
      coreHours = coreHours,
      wastedCoreHours = coreHours * (if (run.outcome.hasFailed) 1 else wasted.min(1)),
      memoryGibHours =
        run.executors.map(run.heldMs).sum / HourMs * run.conf.containers.executorBytes / GiB,
      findings = findings.map(_.toMessage),
      conf = Finding.settings(findings).toSeq.sorted,
      // The tasks of a run that failed, or of part of one, do not tell the time of the whole.
      replay = if (run.outcome.isClean && !run.isPartial) facts.replay.table else Nil,
      resources = resources(facts),
      timeline = run.stages.map(fields)
    )
  }

  private def sentences(facts: RunFacts): Seq[String] = {
    import facts.{conf, cores, executors, run}
    def total(of: Count.Value) = run.totals(of).toDouble
    val counts = Seq(
      ("job", run.jobs, run.failedJobs - run.ending.cancelledJobs),
      ("stage", run.stageCount, 0L),
      ("task", run.totals(Count.Tasks), run.totals(Count.FailedTasks))
    ).map { case (noun, all, failed) =>
      count(all.toDouble, noun) + (if (failed > 0) s" ($failed failed)" else "")
    }
    val memory = if (conf.isKnown) s" with ${bytes(conf.heapBytes)} each" else ""
    val on = if (executors > 0) s" on $executors x $cores cores$memory" else ""
    Seq(
      s"${seconds(run.seconds)}$on; ${counts.mkString(", ")}",
      s"task time ${seconds(total(Count.RunMs) / 1e3)}, GC ${seconds(total(Count.GcMs) / 1e3)}; " +
        s"read ${bytes(total(Count.InputBytes))}, shuffled ${bytes(total(Count.ShuffleWriteBytes))}"
    ) ++ run.notes
  }

  private def fields(stage: StageRecord) = {
    import stage._
    val kind = Seq(Trait.Join, Trait.Window, Trait.Python).filter(traits).mkString(", ")
    TimelineStage(id, place, kind, query, startMs, endMs, totals.toMessage)
  }

  private def resources(facts: RunFacts) = {
    import facts.{conf, run}
    val stated = Sizes.flatMap(key => conf.bytes(key).map(size => key -> (size / MiB).toInt))
    val isOff = conf.values.get(Tunable.Broadcast).contains("-1")
    Resources(
      executors = facts.executors,
      cores = facts.cores,
      taskCpus = conf.taskCpus,
      heapBytes = conf.heapBytes,
      driverHeapBytes = conf.driverHeapBytes,
      statedMib = stated.filter(_._2 > 0) ++ Seq(Tunable.Broadcast -> -1).filter(_ => isOff),
      neededHeapBytes = facts.neededHeapBytes,
      dataBytes = run.dataBytes,
      hosts = run.peakExecutors.groupBy(_.host).values.map(_.size).toSeq,
      local = conf.isLocal,
      standalone = conf.isStandalone,
      yarn = conf.isYarn,
      dynamic = conf.isDynamic,
      partitionKeys = facts.partitionKeys(run.stages)
    )
  }
}
