package mpec.run

import mpec.messages.{ApplicationFields, ExecutorFields, RunSummary}
import mpec.util.Json

/** One attempt at a stage.
  *
  * @param taskMs evenly spaced quantiles of its tasks' times, from the shortest to the longest
  * @param largestTaskBytes the most that one task read
  * @param peakTaskBytes the most execution memory that one task held
  */
final case class StageRecord(
    id: Int,
    name: String,
    startMs: Long,
    endMs: Long,
    isMultiply: Boolean,
    totals: Totals,
    taskMs: Vector[Long],
    largestTaskBytes: Long,
    peakTaskBytes: Long
) {
  def tasks: Long = totals(Count.Tasks)
  def ms: Long = endMs - startMs
  def medianTaskMs: Long = taskMs(taskMs.size / 2)

  def toJson: java.util.Map[String, Any] = Json.obj(
    Seq(
      "id" -> id,
      "name" -> name,
      "start_ms" -> startMs,
      "end_ms" -> endMs,
      "multiply" -> isMultiply
    ) ++
      totals.toMessage.fields.filter(_._2 != 0L) ++
      Seq(
        "task_ms" -> taskMs,
        "largest_task_bytes" -> largestTaskBytes,
        "peak_task_bytes" -> peakTaskBytes
      ): _*
  )
}

final case class ExecutorRecord(
    id: String,
    host: String,
    cores: Int,
    addedMs: Long,
    removedMs: Option[Long] = None,
    lostToMemory: Boolean = false
) {
  def isThereAt(ms: Long): Boolean = addedMs <= ms && removedMs.forall(_ > ms)

  def toMessage: ExecutorFields = ExecutorFields(id, host, cores, addedMs, removedMs, lostToMemory)
}

/** What one run of an application did, from whichever source.
  *
  * @param ended whether the end was seen; if not, `lastMs` is the last sign of life
  * @param stageCount all stage attempts that ended; `stages` has only the longest of very many
  * @param peakHeapBytes the most heap in use that any executor reported; 0 if none did
  * @param peakManagedBytes the same for cached blocks and execution memory
  * @param droppedEvents how many events the listener missed; with any, the totals are too low
  */
final case class RunRecord(
    application: ApplicationFields,
    conf: RunConf,
    lastMs: Long,
    ended: Boolean,
    jobs: Long,
    failedJobs: Long,
    stageCount: Long,
    totals: Totals,
    stages: Vector[StageRecord],
    executors: Vector[ExecutorRecord],
    peakHeapBytes: Long,
    peakManagedBytes: Long,
    notes: Seq[String],
    droppedEvents: Long = 0
) {
  def seconds: Double = (lastMs - application.startMs).max(0) / 1e3
  def succeeded: Boolean = ended && failedJobs == 0

  /** The executors at the moment when there were most. */
  lazy val peakExecutors: Vector[ExecutorRecord] = {
    val changes =
      executors.flatMap(each => (each.addedMs, 1) +: each.removedMs.map((_, -1)).toSeq).sorted
    val counts = changes.scanLeft((0L, 0)) { case ((_, count), (ms, step)) => (ms, count + step) }
    val fullest = counts.maxBy(_._2)._1
    executors.filter(_.isThereAt(fullest))
  }

  def slotsOf(executor: ExecutorRecord): Int = (executor.cores / conf.taskCpus).max(1)
  lazy val slots: Int = peakExecutors.map(slotsOf).sum

  /** The slot time that the application held, used or not. */
  def heldSlotMs: Double =
    executors
      .map(each =>
        (each.removedMs.getOrElse(lastMs) - each.addedMs).max(0).toDouble * slotsOf(each)
      )
      .sum

  /** The most that one stage read. Totals would count cached data once for each pass. */
  def dataBytes: Long = stages.map(_.totals(Count.InputBytes)).foldLeft(0L)(_ max _)

  def summary: RunSummary = RunSummary(
    application,
    totals.toMessage,
    seconds = seconds,
    ended = ended,
    jobs = jobs,
    failedJobs = failedJobs,
    stages = stageCount,
    peakHeapBytes = peakHeapBytes,
    peakManagedBytes = peakManagedBytes,
    settings = conf.values.toSeq.sorted,
    executors = executors.map(_.toMessage),
    droppedEvents = droppedEvents,
    notes = notes
  )

  def toJson: java.util.Map[String, Any] =
    Json.obj(summary.fields :+ ("stage_list" -> stages.map(_.toJson)): _*)
}

object RunRecord {
  def parse(json: Json): RunRecord = {
    val application = ApplicationFields.parse(json)
    RunRecord(
      application,
      RunConf.of(json("settings").fields.map(field => field._1 -> field._2.text)),
      application.startMs + math.round(json("seconds").double * 1000),
      json("ended").boolean,
      json("jobs").long,
      json("failed_jobs").long,
      json("stages").long,
      Totals.parse(json),
      json("stage_list").items.map(parseStage),
      json("executors").items.map(parseExecutor),
      json("peak_heap_bytes").long,
      json("peak_managed_bytes").long,
      json("notes").items.map(_.text),
      json.get("dropped_events").fold(0L)(_.long)
    )
  }

  private def parseStage(json: Json) = StageRecord(
    json("id").int,
    json("name").text,
    json("start_ms").long,
    json("end_ms").long,
    json("multiply").boolean,
    Totals.parse(json),
    json("task_ms").items.map(_.long),
    json("largest_task_bytes").long,
    json("peak_task_bytes").long
  )

  private def parseExecutor(json: Json) = ExecutorRecord(
    json("id").text,
    json("host").text,
    json("cores").int,
    json("added_ms").long,
    json.get("removed_ms").map(_.long),
    json("lost_to_memory").boolean
  )
}
