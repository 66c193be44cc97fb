package mpec.rulebook.usage

import mpec.rules.Metrics
import mpec.util.Units

object GcPressure extends PressureRule("gc-pressure", "tasks lose time to garbage collection") {
  protected def evidence(metrics: Metrics): Option[String] =
    Some(metrics.gcMs / metrics.runMs)
      .filter(share => metrics.runMs >= 10000 && share > 0.15)
      .map(share => s"it has taken ${Units.percent(share)} of their time")
}
