package mpec.rulebook.usage

import mpec.rules.{Metrics, Usage}
import mpec.util.Units.{MiB, bytes}

object Spill extends PressureRule("spill", "tasks spill to disk") {

  /** Spilled rows are packed, written, read and merged at about this rate. */
  private val BytesPerMs = 50e3

  protected def againstMemory(work: Usage): Option[String] =
    Some("none is needed for so little")
      .filter(_ => lostMs(work.metrics) < (0.02 * work.metrics.runMs).max(500))

  protected def lostMs(metrics: Metrics): Double = metrics.spilledBytes / BytesPerMs

  protected def evidence(metrics: Metrics): Option[String] =
    Some(metrics.spilledBytes).filter(_ >= MiB).map(size => s"${bytes(size)} has spilled")
}
