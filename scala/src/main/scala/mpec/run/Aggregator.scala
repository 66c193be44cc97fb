package mpec.run

import scala.collection.mutable

import mpec.messages.ApplicationFields
import mpec.util.Recent

/** Turns events into a run record, in bounded memory. The listener, event logs and the REST API
  * all feed this one class.
  */
final class Aggregator {
  import Aggregator._

  private var application = ApplicationFields("", "", None, "", 0)
  private var conf = RunConf.of(Nil)
  private var (lastMs, ended) = (0L, false)
  private var (jobs, failedJobs, stageCount) = (0L, 0L, 0L)
  private var (peakHeap, peakManaged) = (0L, 0L)
  private val totals = new Totals
  private val running = new Recent[(Int, Int), OpenStage](MostStages)
  private val stages = mutable.PriorityQueue.empty[StageRecord](Ordering.by(-_.ms))
  private val executors = mutable.LinkedHashMap.empty[String, ExecutorRecord]
  private val notes = mutable.LinkedHashSet.empty[String]

  def describe(change: ApplicationFields => ApplicationFields): Unit = synchronized {
    application = change(application)
  }
  def configure(settings: Iterable[(String, String)]): Unit = synchronized {
    conf = RunConf.of(settings)
  }
  def note(text: String): Unit = synchronized { notes += text; () }
  def sawTime(ms: Long): Unit = synchronized { lastMs = lastMs.max(ms) }

  def end(ms: Long): Unit = synchronized {
    ended = true
    lastMs = ms
  }

  def jobStarted(): Unit = synchronized(jobs += 1)
  def jobFailed(): Unit = synchronized(failedJobs += 1)

  def executorAdded(id: String, host: String, cores: Int, ms: Long): Unit = synchronized {
    if (executors.size >= MostExecutors)
      executors.find(_._2.removedMs.isDefined).foreach(executors -= _._1)
    if (executors.size < MostExecutors && !executors.contains(id))
      executors(id) = ExecutorRecord(id, host.take(255), cores, ms)
  }

  def executorRemoved(id: String, reason: String, ms: Long): Unit = synchronized {
    for (known <- executors.get(id) if known.removedMs.isEmpty)
      executors(id) = known.copy(removedMs = Some(ms), lostToMemory = isOutOfMemory(reason))
  }

  def sawMemory(executorId: String, heapBytes: Long, managedBytes: Long): Unit = synchronized {
    if (executorId != "driver" || conf.isLocal) {
      peakHeap = peakHeap.max(heapBytes)
      peakManaged = peakManaged.max(managedBytes)
    }
  }

  /** @param task one attempt's counts; from the REST API, the rest of a whole stage's */
  def tasksEnded(
      stage: (Int, Int),
      task: Totals,
      peakBytes: Long,
      isOneTask: Boolean = true
  ): Unit = synchronized {
    totals.add(task)
    running.getOrElseUpdate(stage, new OpenStage).add(task, peakBytes, isOneTask)
  }

  /** @param details the call stack that made the stage, and the names of its RDDs */
  def stageEnded(
      stage: (Int, Int),
      name: String,
      details: String,
      startMs: Long,
      endMs: Long
  ): Unit = synchronized {
    stageCount += 1
    sawTime(endMs)
    for (open <- running.remove(stage) if open.sample.nonEmpty) {
      val isMultiply = MultiplyFrames.exists(details.contains)
      stages += open.close(stage._1, name.take(100), startMs, endMs.max(startMs), isMultiply)
      if (stages.size > MostStages) stages.dequeue()
    }
  }

  def record: RunRecord = synchronized {
    RunRecord(
      application,
      conf,
      lastMs.max(application.startMs),
      ended,
      jobs,
      failedJobs,
      stageCount,
      new Totals().add(totals),
      stages.toVector.sortBy(stage => (stage.startMs, stage.id)),
      executors.values.toVector,
      peakHeap,
      peakManaged,
      notes.toVector
    )
  }
}

object Aggregator {
  private val MostStages = 1000
  private val MostExecutors = 10000
  private val MostSampled = 1024
  private val Quantiles = 17

  private val MultiplyFrames =
    Seq("BlockMatrix.multiply(", "BlockMatrix.simulateMultiply(", "mpec product") ++
      Seq("multiply.", "operators.", "blocks.BlockShuffle", "blocks.Reblock").map("mpec." + _)

  /** Spark's executors exit with 52 when the heap runs out, and the kernel kills with 137. */
  private val MemoryReason =
    "(?i)OutOfMemory|OOM|memory limit|exceeding.{0,30}memory|(code|status)\\W{0,3}(is )?(52|137|-104)\\b".r

  def isOutOfMemory(reason: String): Boolean =
    reason != null && MemoryReason.findFirstIn(reason).isDefined

  private final class OpenStage {
    val sample = mutable.ArrayBuffer.empty[Long]
    private val totals = new Totals
    private val random = new java.util.Random(0)
    private var (seen, longestMs, largestBytes, peakBytes) = (0, 0L, 0L, 0L)

    def add(task: Totals, peak: Long, isOneTask: Boolean): Unit = {
      totals.add(task)
      if (isOneTask) {
        val ms = task(Count.SlotMs)
        seen += 1
        if (sample.size < MostSampled) sample += ms
        else Some(random.nextInt(seen)).filter(_ < MostSampled).foreach(sample(_) = ms)
        longestMs = longestMs.max(ms)
        largestBytes = largestBytes.max(task.readBytes)
        peakBytes = peakBytes.max(peak)
      }
    }

    def close(
        id: Int,
        name: String,
        startMs: Long,
        endMs: Long,
        isMultiply: Boolean
    ): StageRecord = {
      val (sorted, count) = (sample.sorted, sample.size.min(Quantiles))
      val quantiles = Vector.tabulate(count - 1)(at => sorted(at * (sorted.size - 1) / (count - 1)))
      StageRecord(
        id,
        name,
        startMs,
        endMs,
        isMultiply,
        totals,
        quantiles :+ longestMs,
        largestBytes,
        peakBytes
      )
    }
  }
}
