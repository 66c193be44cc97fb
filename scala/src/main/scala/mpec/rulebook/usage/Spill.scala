package mpec.rulebook.usage

import mpec.rules.Metrics
import mpec.util.Units.{MiB, bytes}

object Spill extends PressureRule("spill", "tasks spill to disk") {
  protected def evidence(metrics: Metrics): Option[String] =
    Some(metrics.spilledBytes).filter(_ >= MiB).map(size => s"${bytes(size)} has spilled")
}
