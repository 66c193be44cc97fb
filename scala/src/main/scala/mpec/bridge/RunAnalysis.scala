package mpec.bridge

import mpec.conf.Tunable
import mpec.messages.{AnalysedRun, Resources}
import mpec.rulebook.Rules
import mpec.rulebook.run.RunFacts
import mpec.rules.Finding
import mpec.run.{Count, RunRecord}

/** One run with its findings, and with what the tuner needs to know of it. */
object RunAnalysis {
  private val OtherMemory = Seq("spark.executor.pyspark.memory", "spark.memory.offHeap.size")

  def apply(run: RunRecord, rules: Rules): AnalysedRun = {
    val facts = RunFacts(run)
    val findings = rules.onRun(facts)
    AnalysedRun(
      run.summary,
      succeeded = run.succeeded,
      coreHours = run.heldSlotMs * run.conf.taskCpus / 3.6e6,
      findings = findings.map(_.toMessageWithConf),
      conf = Finding.settings(findings).toSeq.sorted,
      replay = facts.replay.table,
      resources = resources(facts),
      timeline =
        run.stages.map(stage => Seq(stage.startMs, stage.endMs, stage.totals(Count.SlotMs)))
    )
  }

  private def resources(facts: RunFacts) = {
    import facts.{conf, run}
    Resources(
      executors = facts.executors,
      cores = facts.cores,
      taskCpus = conf.taskCpus,
      heapBytes = conf.heapBytes,
      driverHeapBytes = facts.cluster.driverHeapBytes,
      overheadBytes = conf.bytes(Tunable.Overhead),
      otherBytes = OtherMemory.flatMap(conf.bytes).sum,
      neededHeapBytes = facts.neededHeapBytes,
      dataBytes = run.dataBytes,
      hosts = run.peakExecutors.groupBy(_.host).values.map(_.size).toSeq,
      local = conf.isLocal,
      standalone = conf.isStandalone,
      dynamic = conf.isDynamic,
      partitionKeys = facts.partitionKeys(run.stages)
    )
  }
}
