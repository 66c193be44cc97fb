package mpec.rulebook.usage

import mpec.rules.{Finding, Remedy, Metrics, Rule, Severity, Usage}
import mpec.util.Units.memorySetting

/** A rule whose fix is a larger heap. */
abstract class PressureRule(id: String, headline: String) extends Rule[Usage](id) {
  protected def evidence(metrics: Metrics): Option[String]

  /** Why more memory is not worth having, if it is not. */
  protected def againstMemory(work: Usage): Option[String]

  /** The task time that it has cost. */
  protected def lostMs(metrics: Metrics): Double

  override protected val follows: Set[String] = Set("executors-lost-to-memory")

  def check(work: Usage): Option[Finding] = evidence(work.metrics).map { why =>
    val found =
      againstMemory(work).map(fix => finding(Severity.Info, headline, why, Remedy(fix))).getOrElse {
        val heap = work.largerHeap.filter(_ => work.knowsHeap).map(memorySetting)
        finding(
          Severity.Warning,
          headline,
          why,
          Remedy("more partitions" + work.crampedStage.fold("")(" for " + _)),
          Remedy.set(heap.map(work.cluster.heapKey -> _).toMap)
        )
      }
    found.costing(lostMs(work.metrics) / 1e3 / work.cluster.slots)
  }
}

object PressureRule {
  def anyApplies(usage: Usage): Boolean =
    Spill.check(usage).orElse(GcPressure.check(usage)).isDefined
}
