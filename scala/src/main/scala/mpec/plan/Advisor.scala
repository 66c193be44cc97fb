package mpec.plan

import mpec.cost.{Blas, Cluster, EntriesCost, Occasion, OperatorCost, PcaCost, Problem}
import mpec.model.{Corrections, TimeModel, Warmth}
import mpec.query.QuerySummary
import mpec.rules.{Agreement, Finding, Severity, Workload}
import mpec.util.Units

/** Plans and rules together: from a description of the work to advice.
  *
  * @param lending the settings that would lend mpec's kernel to MLlib
  * @param mostExecutors what dynamic allocation can grant; None where it is off
  * @param warmth None for a cluster that is only described
  */
final case class Advisor(
    cluster: Cluster,
    model: TimeModel,
    operators: Seq[OperatorCost],
    rules: Rulebook,
    assumptions: Seq[String] = Nil,
    defaultParallelism: Option[Int] = None,
    corrections: Corrections = Corrections(),
    lending: Map[String, String] = Advisor.Lending,
    mostExecutors: Option[Int] = None,
    warmth: Option[Warmth] = None,
    occasion: Occasion = Occasion(),
    call: Call = Call()
) {
  val pricer: Pricer = Pricer(cluster, model.on(cluster), operators, occasion)
  val planner: Planner = new Planner(pricer)
  val forecast: Forecaster = Forecaster(pricer, corrections, model.hardware, warmth)

  def assuming(more: Seq[String]): Advisor = copy(assumptions = assumptions ++ more)

  /** With the executors that a product can keep busy for long enough to be granted them. */
  def sizedFor(problem: Problem): Advisor = mostExecutors.fold(this) { most =>
    val alone = pricer.copy(cluster = cluster.copy(executors = 1)).leastSeconds(problem)
    val count = math.ceil(alone / Advisor.SecondsWorthAnExecutor).min(most.toDouble).toInt
    val sized =
      copy(cluster = cluster.copy(executors = count.max(cluster.executors)), mostExecutors = None)
    sized.assuming(
      Seq(
        if (count > cluster.executors)
          s"Dynamic allocation grants $count executors, and they start at once."
        else "Dynamic allocation adds no executor to those that are there now."
      )
    )
  }

  def multiply(problem: Problem, splits: Int = 1): Advice =
    sizedFor(problem).advise(problem, splits)

  /** On a product that mpec has planned already, which leaves nothing to find. */
  def planned(problem: Problem, plan: Plan): Advice = {
    val plans = withMllib(problem, pricer.plain(problem, 1), plan)
    val explained = new Explanation(plans, copy(call = call.copy(isTuned = true)))
    Advice(
      problem.toString,
      Some(explained),
      Nil,
      model.basis,
      assumptions ++ timeAssumptions(plan)
    )
  }

  private def advise(problem: Problem, splits: Int): Advice = {
    val plans =
      withMllib(problem, pricer.plain(problem, splits), forecast(problem, tunedPlan(problem)))
    val timed = if (call.isTuned || call.only(problem).isDefined) plans.tuned else plans.current
    val findings = rules.onMultiply(plans, this)
    val passes = call.asked.collect {
      case _: PcaCost if !PcaCost.isExact(problem.n.length.toDouble, cluster) =>
        s"It takes ${PcaCost.UsualPasses} passes: fewer if the components stand out, and many more if none does."
    }
    val passing = problem.kept.filter(_.topK.isEmpty).map(_ => "Few scores pass the threshold.")
    Advice(
      problem.toString,
      Some(new Explanation(plans, this)),
      findings,
      model.basis,
      assumptions ++ passing ++ passes ++ blasAssumption ++ timeAssumptions(
        timed
      ) ++ warmUpAssumption(
        plans
      )
    )
  }

  private def withMllib(problem: Problem, plain: Plan, tuned: Plan): Plans = {
    val (current, best) = (forecast(problem, plain), planner.recommended(problem, plain))
    Plans(problem, current, if (best eq plain) current else forecast(problem, best), tuned)
  }

  private def tunedPlan(problem: Problem): Plan =
    call
      .only(problem)
      .orElse(Some(EntriesCost()).filter(_ => problem.isTooSparseForBlocks && !call.hasBlocks))
      .fold(inBlocks(problem))(pricer.call(problem, _))

  /** Of `Mpec.multiplyEntries`. */
  def entries(problem: Problem): Plan = forecast(problem, pricer.call(problem, EntriesCost()))

  /** `Mpec.multiply` does not know what will be done with its product. */
  private def inBlocks(problem: Problem): Plan =
    if (!occasion.isCollected) planner.tuned(problem)
    else {
      val unaware = new Planner(pricer.copy(occasion = occasion.copy(driverCopies = 0)))
      pricer.executed(problem, unaware.tuned(problem).choice)
    }

  def clusterFindings: Seq[Finding] = rules.onCluster(cluster, defaultParallelism)

  /** Advice on a DataFrame: its query first, and the Gram product of the matrix that it holds.
    *
    * @param isMatrix whether the text and the findings cover the product too
    */
  def dataFrame(
      query: QuerySummary,
      ofQuery: Seq[Finding],
      workload: Workload,
      gram: Option[Problem],
      isMatrix: Boolean
  ): Advice = {
    val product = gram.map(multiply(_))
    val shown = product.filter(_ => isMatrix)
    val earlier = rules.onDataFrame(workload).map(ofEarlierWork)
    val others = earlier ++ shown.toSeq.flatMap(_.findings) ++ clusterFindings
    Advice(
      query.subject,
      product.flatMap(_.explanation),
      Agreement(ofQuery ++ others.filterNot(found => ofQuery.exists(_.id == found.id))),
      model.basis,
      shown.fold(assumptions)(_.assumptions)
    ).about(query, isMatrix)
  }

  /** What the application's tasks have met so far is no forecast of this query. */
  private def ofEarlierWork(found: Finding) =
    if (!Seq("spill", "gc-pressure").contains(found.id)) found
    else
      found.copy(
        severity = Severity.Info,
        headline = s"so far in this application, ${found.headline}"
      )

  def withClusterFindings(advice: Advice): Advice = advice.adding(clusterFindings)

  private def timeAssumptions(plan: Plan): Seq[String] =
    plan.extrapolation.map(reach => s"The model extrapolates: $reach.").toSeq ++
      Some(plan.correction).filter(_ != 1).map { factor =>
        s"Like earlier multiplies here, it takes ${Units.percent(factor)} of the model's time."
      }

  private def warmUpAssumption(plans: Plans): Option[String] = {
    import plans.{current, tuned}
    val runsMllib = current.fits && !call.isTuned && call.only(plans.problem).isEmpty
    def both(seconds: Plan => Double) =
      if (!runsMllib) Units.seconds(seconds(tuned))
      else s"${Units.seconds(seconds(current))}, or ${Units.seconds(seconds(tuned))} tuned"
    val extra = (plan: Plan) =>
      if (warmth.isEmpty) forecast.warmUpSeconds(plans.problem, plan, Warmth())
      else plan.warmUpSeconds
    if (
      (tuned +: Seq(current).filter(_ => runsMllib))
        .forall(plan => extra(plan) < Advisor.WarmUpWorthAWord * plan.seconds)
    )
      None
    else if (warmth.isEmpty)
      Some(
        s"The JVMs are warm. An application's first multiply takes ${both(plan => plan.seconds + extra(plan))}."
      )
    else
      Some(
        s"The JVMs are still warming up. Once warm, it takes ${both(plan => plan.seconds - extra(plan))}."
      )
  }

  private def blasAssumption: Option[String] = cluster.blas.source match {
    case Blas.Assumed => Some("BLAS is as fast as on the machine that the model was fitted on.")
    case "driver" if !cluster.local =>
      Some("An executor's core is as fast as one of this machine's.")
    case _ => None
  }
}

object Advisor {
  val Lending: Map[String, String] = Map("spark.plugins" -> "mpec.KernelPlugin")

  /** An executor takes about this long to be asked for and to start. */
  private val SecondsWorthAnExecutor = 5.0

  private val WarmUpWorthAWord = 0.1
}
