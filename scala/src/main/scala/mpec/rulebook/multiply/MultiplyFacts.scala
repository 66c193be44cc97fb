package mpec.rulebook.multiply

import mpec.cost.{Cluster, Heap, MllibTiling, Problem}
import mpec.plan.{Advisor, Plan, Plans}
import mpec.rules.Severity
import mpec.util.Units

/** What the rules about a multiply read, and the remedies that they share. */
final case class MultiplyFacts(plans: Plans, advisor: Advisor) {
  val problem: Problem = plans.problem
  val cluster: Cluster = advisor.cluster
  val current: Plan = plans.current

  lazy val tiling: MllibTiling =
    MllibTiling(problem, current.choice.partitions, current.choice.splits)

  /** Below this, a slow multiply is not worth a warning. */
  def isSlow: Boolean = current.seconds - current.warmUpSeconds >= MultiplyFacts.NoticeableSeconds

  def speedSeverity: Severity = if (isSlow) Severity.Warning else Severity.Info

  def driverIsTheLimit: Boolean =
    current.demand.collectedBytes > cluster.maxResultBytes ||
      Heap.overhead(cluster.driverHeapBytes) + current.demand.driverBytes > cluster.driverHeapBytes

  def executorIsTheLimit: Boolean =
    current.peakBytes > cluster.heapBytes && !(cluster.local && driverIsTheLimit)

  /** Whether it would fit, were its inputs already in blocks. */
  lazy val conversionIsTheLimit: Boolean = advisor.occasion.makings.exists(_.grouping.isDefined) &&
    advisor.pricer
      .copy(occasion = advisor.occasion.copy(makings = Nil))
      .asBuilt(problem, current.choice)
      .peakBytes <= cluster.heapBytes

  /** The smallest heap in which a choice of MLlib's runs with room to spare. */
  def heapFor(plan: Plan): Option[Double] =
    Heap.ladder.takeWhile(_ <= cluster.largestHeapBytes).find { heap =>
      val pricer = advisor.pricer.copy(cluster = cluster.withHeap(heap))
      pricer.asBuilt(problem, plan.choice).peakBytes <= MultiplyFacts.ComfortableLoad * heap
    }

  lazy val heapForCurrent: Option[Double] = heapFor(current)

  /** The other plans that fit, as changes to make. */
  def otherPlans: Seq[String] = {
    import plans.{recommended, tuned}
    val tunedCall = s"mpec.multiply(a, b), about ${Units.seconds(tuned.seconds)}"
    val numbers = s"${recommended.layoutText}, about ${Units.seconds(recommended.seconds)}"
    Seq(tunedCall).filter(_ => tuned.fits) ++
      Seq(numbers).filter(_ => recommended.fits && (recommended ne current))
  }

  /** The other plans, then `more`, as alternatives. */
  def remedies(more: String*): String = (otherPlans ++ more).mkString("; or ")
}

object MultiplyFacts {
  private val NoticeableSeconds = 2.0
  private val ComfortableLoad = 0.85
}
