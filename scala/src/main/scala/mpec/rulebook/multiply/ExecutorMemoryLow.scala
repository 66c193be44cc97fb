package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.bytes

object ExecutorMemoryLow extends Rule[MultiplyFacts]("executor-memory-low") {

  /** The memory model's error is about this large. */
  private val NearlyFull = 0.9

  def check(facts: MultiplyFacts): Option[Finding] = {
    import facts.{cluster, current, problem}
    val isNear = !facts.ways.isDoomed && current.peakBytes > NearlyFull * cluster.heapBytes
    (if (isNear) facts.heapForCurrent else None).map { heap =>
      val lighter = Seq(facts.plans.tuned).filter(_.peakBytes <= NearlyFull * cluster.heapBytes)
      finding(
        Severity.Info,
        s"$problem has little memory to spare",
        s"it needs about ${bytes(current.peakBytes)} of a ${bytes(cluster.heapBytes)} heap",
        lighter.map(facts.ways.remedy) :+ facts.withHeap(heap): _*
      )
    }
  }
}
