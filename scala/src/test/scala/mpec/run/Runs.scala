package mpec.run

import mpec.conf.Tunable

/** Builds a run from events, as the listener and the readers do. */
final class Runs(executors: Int = 2, cores: Int = 4, conf: Map[String, String] = Map.empty) {
  val aggregator = new Aggregator
  private var (nowMs, nextStage) = (0L, 0)

  aggregator.configure(Map("spark.master" -> "yarn", Tunable.ExecutorMemory -> "4g") ++ conf)
  for (id <- 1 to executors) aggregator.executorAdded(id.toString, s"host$id", cores, 0)

  /** Each task goes to the slot that is free first, and has the same further `counts`. */
  def stage(taskMs: Seq[Long], counts: (Count.Value, Long)*): Runs = stageOf("", taskMs, counts: _*)

  def stageOf(stack: String, taskMs: Seq[Long], counts: (Count.Value, Long)*): Runs = {
    val slots = Array.fill(executors * cores)(0L)
    for (ms <- taskMs) {
      val task = new Totals
      for (
        (count, amount) <- Seq(Count.Tasks -> 1L, Count.SlotMs -> ms, Count.RunMs -> ms) ++ counts
      )
        task(count) = amount
      aggregator.tasksEnded((nextStage, 0), task, peakBytes = 0)
      slots(slots.indexOf(slots.min)) += ms
    }
    aggregator.stageEnded((nextStage, 0), "count", stack, nowMs, nowMs + slots.max)
    nowMs += slots.max
    nextStage += 1
    this
  }

  def ended: RunRecord = {
    aggregator.end(nowMs)
    aggregator.record
  }
}
