package mpec.listener

import scala.util.Try

import org.apache.spark.deploy.mpecshim.YarnMaster
import org.apache.spark.executor.ExecutorMetrics
import org.apache.spark.mpecshim.Internals
import org.apache.spark.scheduler._
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.ui.{
  SparkListenerSQLExecutionEnd,
  SparkListenerSQLExecutionStart
}
import org.apache.spark.{SparkContext, TaskCommitDenied, TaskFailedReason, TaskKilled}

import mpec.messages.ApplicationFields
import mpec.run._
import mpec.session.Session

/** Feeds an aggregator with the listener's events. Each call only adds a few numbers. */
final class LiveRun {
  private val aggregator = new Aggregator
  @volatile private var isInYarnMaster = false

  /** Before the first error, whose text must lose the settings' secrets. */
  def configure(sc: SparkContext): Unit = {
    isInYarnMaster = sc.master == "yarn" && sc.deployMode == "cluster"
    aggregator.configure(sc.getConf.getAll.toSeq, key => Option(sc.hadoopConfiguration.get(key)))
  }

  def limit(limits: Map[String, String]): Unit = aggregator.limit(limits)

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
    for (each <- Internals.executors(sc) if each.totalCores > 0)
      aggregator.executorAdded(
        each.id,
        Internals.hostOf(each),
        each.totalCores,
        each.addTime.getTime
      )
  }

  def record(session: Session): RunRecord = {
    val run = aggregator.record.copy(droppedEvents = Internals.droppedEvents(session.sc))
    session.listener.exit.fold(run) { error =>
      val secrets = new Secrets(session.sc.getConf.getAll.toSeq)
      run.exited(error.size, ErrorText.ofDriver(error.mkString), secrets)
    }
  }

  def executorAdded(event: SparkListenerExecutorAdded): Unit = {
    val info = event.executorInfo
    aggregator.executorAdded(event.executorId, info.executorHost, info.totalCores, event.time)
  }

  def executorRemoved(event: SparkListenerExecutorRemoved): Unit =
    aggregator.executorRemoved(event.executorId, event.reason, event.time)

  def heartbeat(event: SparkListenerExecutorMetricsUpdate): Unit =
    event.executorUpdates.values.foreach(sawMemory(event.execId, _))

  private def sawMemory(executorId: String, metrics: ExecutorMetrics): Unit =
    if (metrics != null) aggregator.sawMemory(executorId, MemoryPeaks.of(metrics.getMetricValue))

  def queryStarted(event: SparkListenerSQLExecutionStart): Unit =
    aggregator.queryStarted(
      event.executionId,
      event.description,
      event.details,
      event.modifiedConfigs
    )

  def queryEnded(event: SparkListenerSQLExecutionEnd): Unit =
    aggregator.queryEnded(event.executionId, event.time, event.errorMessage.filter(_.nonEmpty))

  def jobStarted(job: SparkListenerJobStart): Unit = {
    val query =
      Option(job.properties).flatMap(all => Option(all.getProperty(SQLExecution.EXECUTION_ID_KEY)))
    val last = job.stageInfos.sortBy(_.stageId).lastOption
    val (name, stack) = (last.fold("")(_.name), last.fold("")(_.details))
    aggregator.jobStarted(
      job.jobId.toLong,
      job.time,
      job.stageIds,
      query.map(_.toLong),
      name,
      stack
    )
  }

  def jobEnded(job: SparkListenerJobEnd): Unit =
    aggregator.jobEnded(job.jobId.toLong, job.time, Internals.errorOf(job.jobResult))

  /** Spark 4 tells the exit status. */
  def ended(event: SparkListenerApplicationEnd): Unit = {
    val status = Try(event.productElement(1)).toOption.collect { case Some(code: Int) => code }
    val ofYarn = if (isInYarnMaster) YarnMaster.exitStatus else None
    aggregator.end(event.time, (status ++ ofYarn).find(_ != 0))
  }

  def taskEnded(event: SparkListenerTaskEnd): Unit = {
    val error = event.reason match {
      case _: TaskKilled | _: TaskCommitDenied => None
      case failure: TaskFailedReason => Some(failure.toErrorString)
      case _ => None
    }
    val task = new Totals
    task(Count.Tasks) = 1
    task(Count.SlotMs) = (event.taskInfo.finishTime - event.taskInfo.launchTime).max(0)
    if (error.isDefined) task(Count.FailedTasks) = 1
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
    val records = metrics.fold(0L)(known =>
      known.inputMetrics.recordsRead + known.shuffleReadMetrics.recordsRead + known.outputMetrics.recordsWritten
    )
    aggregator.taskEnded(
      (event.stageId, event.stageAttemptId),
      TaskEnd(task, metrics.fold(0L)(_.peakExecutionMemory), records, error)
    )
    sawMemory(event.taskInfo.executorId, event.taskExecutorMetrics)
  }

  def stageEnded(stage: StageInfo): Unit = for (end <- stage.completionTime)
    aggregator.stageEnded(
      StageEnd(
        (stage.stageId, stage.attemptNumber()),
        stage.name,
        stage.details,
        Internals.operators(stage).map(_.take(40)),
        stage.submissionTime.getOrElse(end),
        end,
        stage.numTasks,
        stage.failureReason.isDefined
      )
    )
}
