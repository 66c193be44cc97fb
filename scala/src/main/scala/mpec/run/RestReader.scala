package mpec.run

import mpec.messages.{PulledRun, PulledStage}

/** Feeds an aggregator with what Python pulled from the REST API. */
object RestReader {
  private val OnlyOfTasks = Set(Count.SlotMs, Count.OutOfMemoryTasks)

  def apply(pulled: PulledRun): RunRecord = {
    val run = new Aggregator
    run.describe(_ => pulled.applicationFields)
    run.configure(pulled.settings)
    pulled.notes.foreach(run.note)
    for (failed <- pulled.jobsFailed) {
      run.jobStarted()
      if (failed) run.jobFailed()
    }
    for (executor <- pulled.executors) {
      import executor.id
      if (executor.cores > 0) run.executorAdded(id, executor.host, executor.cores, executor.addedMs)
      executor.removedMs.foreach(run.executorRemoved(id, executor.reason, _))
      run.sawMemory(id, executor.heapBytes, executor.managedBytes)
    }
    pulled.stages.foreach(add(run, _))
    if (pulled.ended) run.end(pulled.lastMs) else run.sawTime(pulled.lastMs)
    run.record
  }

  /** The stage's own totals count, since Spark may have dropped some of its tasks. */
  private def add(run: Aggregator, stage: PulledStage): Unit = {
    val (key, rest) = ((stage.id, stage.attempt), Totals.of(stage.totals))
    for (listed <- stage.tasks) {
      val task = Totals.of(listed.taskCounts)
      run.tasksEnded(key, task, listed.peakBytes)
      for (count <- Count.all if !OnlyOfTasks(count)) rest(count) -= task(count)
    }
    run.tasksEnded(key, rest, 0, isOneTask = false)
    stage.endMs.foreach(run.stageEnded(key, stage.name, stage.details, stage.startMs, _))
  }
}
