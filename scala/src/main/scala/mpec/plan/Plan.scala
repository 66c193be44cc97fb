package mpec.plan

import mpec.cost.{Choice, Demand, MllibCost, Request, Term}
import mpec.messages.PlanFields
import mpec.model.Extrapolation
import mpec.util.Units

/** A choice, with what it is predicted to cost.
  *
  * @param seconds the time to compute every block of the product
  * @param peakBytes the most heap in use in one executor
  * @param load the largest ratio of a need to its limit; the plan fits up to 1
  * @param terms the amount of each cost term, in the order of `Term.all`
  * @param correction the factor in `seconds` that was learned from earlier runs
  */
final case class Plan(
    choice: Choice,
    demand: Demand,
    seconds: Double,
    secondsRange: (Double, Double),
    peakBytes: Double,
    driverPeakBytes: Double,
    load: Double,
    terms: Array[Double],
    correction: Double = 1,
    extrapolation: Option[Extrapolation] = None
) {
  def fits: Boolean = load <= 1
  def operator: String = choice.operator

  /** The part of `seconds` that a JVM which has multiplied before would not take. */
  def warmUpSeconds: Double = terms.lift(Term.WarmUpSeconds.id).getOrElse(0.0)

  /** What `Mpec.multiply` takes to run this plan. */
  def request: Request =
    Request(operator, Some(choice.block), Some(choice.splits), Some(choice.partitions))

  def layoutText: String = {
    val splits = if (choice.splits > 1) s" with ${choice.splits} splits" else ""
    val parts =
      if (operator == MllibCost.name) Units.count(choice.partitions.toDouble, "partition")
      else Units.count(demand.tasks, "task")
    s"blocks of ${choice.block} in $parts$splits"
  }

  def costText: String = {
    val memory = s"${Units.bytes(peakBytes)} an executor"
    if (fits) s"about ${Units.seconds(seconds)}, $memory" else s"does not fit ($memory)"
  }

  def toJson: java.util.Map[String, Any] = toMessage.toJson

  private[mpec] def toMessage = PlanFields(
    operator = operator,
    block = choice.block.toSeq,
    splits = choice.splits,
    partitions = choice.partitions,
    tasks = whole(demand.tasks),
    seconds = seconds,
    secondsRange = Seq(secondsRange._1, secondsRange._2),
    peakBytes = whole(peakBytes),
    driverPeakBytes = whole(driverPeakBytes),
    shuffleBytes = whole(demand.shuffleBytes),
    fits = fits
  )

  // The largest shapes overflow a Long.
  private def whole(value: Double) = new java.math.BigDecimal(math.ceil(value)).toBigInteger
}
