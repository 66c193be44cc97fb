package mpec.listener

import org.apache.spark.executor.ExecutorMetrics
import org.apache.spark.mpecshim.Internals
import org.apache.spark.scheduler._
import org.apache.spark.{ExceptionFailure, SparkContext, Success, TaskCommitDenied, TaskKilled}

import mpec.messages.ApplicationFields
import mpec.run.{Aggregator, Count, RunRecord, Totals}

/** Feeds an aggregator with the listener's events. Each call only adds a few numbers. */
final class LiveRun {
  val aggregator = new Aggregator

  /** What happened before the listener was there, or before its context was. */
  def catchUp(sc: SparkContext): Unit = {
    aggregator.describe(_ =>
      ApplicationFields(
        sc.applicationId,
        sc.appName,
        sc.applicationAttemptId,
        sc.version,
        sc.startTime
      )
    )
    aggregator.configure(sc.getConf.getAll.toSeq)
    for (each <- Internals.executors(sc) if each.totalCores > 0)
      aggregator.executorAdded(
        each.id,
        each.hostPort.replaceAll(":\\d+$", ""),
        each.totalCores,
        each.addTime.getTime
      )
  }

  def record(sc: SparkContext): RunRecord =
    aggregator.record.copy(droppedEvents = Internals.droppedEvents(sc))

  def executorAdded(event: SparkListenerExecutorAdded): Unit = {
    val info = event.executorInfo
    aggregator.executorAdded(event.executorId, info.executorHost, info.totalCores, event.time)
  }

  def executorRemoved(event: SparkListenerExecutorRemoved): Unit =
    aggregator.executorRemoved(event.executorId, event.reason, event.time)

  def heartbeat(event: SparkListenerExecutorMetricsUpdate): Unit =
    event.executorUpdates.values.foreach(sawMemory(event.execId, _))

  private def sawMemory(executorId: String, metrics: ExecutorMetrics): Unit = if (metrics != null)
    aggregator.sawMemory(
      executorId,
      metrics.getMetricValue("JVMHeapMemory"),
      metrics.getMetricValue("OnHeapUnifiedMemory")
    )

  def taskEnded(event: SparkListenerTaskEnd): Unit = {
    val task = new Totals
    task(Count.Tasks) = 1
    task(Count.SlotMs) = (event.taskInfo.finishTime - event.taskInfo.launchTime).max(0)
    event.reason match {
      case Success | _: TaskKilled | _: TaskCommitDenied =>
      case failure =>
        task(Count.FailedTasks) = 1
        for (thrown <- Some(failure).collect { case it: ExceptionFailure => it.className })
          if (thrown.contains("OutOfMemory")) task(Count.OutOfMemoryTasks) = 1
    }
    val metrics = Option(event.taskMetrics)
    for (known <- metrics) {
      task(Count.RunMs) = known.executorRunTime
      task(Count.CpuMs) = known.executorCpuTime / 1000000
      task(Count.GcMs) = known.jvmGCTime
      task(Count.InputBytes) = known.inputMetrics.bytesRead
      task(Count.ShuffleReadBytes) = known.shuffleReadMetrics.totalBytesRead
      task(Count.ShuffleWriteBytes) = known.shuffleWriteMetrics.bytesWritten
      task(Count.SpilledBytes) = known.diskBytesSpilled
    }
    aggregator.tasksEnded(
      (event.stageId, event.stageAttemptId),
      task,
      metrics.fold(0L)(_.peakExecutionMemory)
    )
    sawMemory(event.taskInfo.executorId, event.taskExecutorMetrics)
  }

  def stageEnded(stage: StageInfo): Unit = for (end <- stage.completionTime) {
    val details = stage.details + stage.rddInfos.map(_.name.take(40)).mkString
    aggregator.stageEnded(
      (stage.stageId, stage.attemptNumber()),
      stage.name,
      details,
      stage.submissionTime.getOrElse(end),
      end
    )
  }
}
