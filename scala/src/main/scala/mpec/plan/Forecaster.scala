package mpec.plan

import mpec.cost.{MllibCost, Pace, Problem, Term}
import mpec.model.{Corrections, Features, Observation, TimeModel, WarmUp, Warmth}

/** Refines the time of a chosen plan. The search uses the rates alone, which is much quicker.
  *
  * @param warmth None for JVMs that have multiplied often
  */
final case class Forecaster(
    pricer: Pricer,
    corrections: Corrections,
    hardware: Map[String, Double],
    warmth: Option[Warmth] = None
) {
  import pricer.{cluster, model}

  def features(problem: Problem, plan: Plan): Map[String, Double] =
    Features.of(problem, plan.choice, pricer.operatorNames, plan.terms, model, cluster, hardware)

  def apply(problem: Problem, plan: Plan): Plan = {
    lazy val described = features(problem, plan)
    val modelled = model.predictor.fold(plan.seconds) { predictor =>
      // A model of shapes alone is taken to describe plain MLlib; the rates scale it to the plan.
      if (predictor.knowsPlans) predictor.seconds(described, plan.seconds)
      else {
        val plain = pricer.plain(problem, if (isMllib(plan)) plan.choice.splits else 1)
        predictor.seconds(features(problem, plain), plain.seconds) * plan.seconds / plain.seconds
      }
    }
    val correction = corrections(isMllib(plan), modelled, Some(sizeOf(problem)))
    val extrapolation = if (model.domain.isEmpty) None else model.extrapolation(described)
    val power = extrapolation.fold(1.0)(_.widening) * correction.narrowing(
      model.range
    ) * (1 + Forecaster.DoubtOfConversion * convertingShare(plan))
    val (warm, extra) =
      (modelled * correction.factor, warmth.fold(0.0)(warmUpSeconds(problem, plan, _)))
    // Neither a calibration nor a correction says anything about a cold JVM.
    def end(of: ((Double, Double)) => Double) =
      warm * math.pow(of(model.range), power) + extra * of(TimeModel.embedded.range)
    // However well a model fits its runs, it does not know what sets in beyond them.
    val drift =
      extrapolation.fold(1.0)(reach => math.pow(reach.factor.min(1e6), Forecaster.DriftPower))
    plan.copy(
      seconds = warm + extra,
      secondsRange = (end(_._1) / drift, end(_._2) * drift + model.jitterSeconds),
      terms = plan.terms.updated(Term.WarmUpSeconds.id, extra),
      correction = correction.factor,
      extrapolation = extrapolation
    )
  }

  def warmUpAmounts(problem: Problem, plan: Plan, state: Warmth): Map[String, Double] =
    WarmUp.amounts(state, isMllib(plan), cluster.local, problem.k.length > plan.choice.block.k) {
      term => plan.terms(term.id) * model.rate(term)
    }

  def warmUpSeconds(problem: Problem, plan: Plan, state: Warmth): Double = {
    val embedded = TimeModel.embedded
    val processor = cluster.speeds.paces.filter(_._1 == Pace.Processor)
    embedded.warmUp.seconds(warmUpAmounts(problem, plan, state)) *
      Pace.ratio(Term.Plannings, processor, embedded.paces) * cluster.speeds.threadsPerCore
  }

  /** What a run of a forecast plan adds to the corrections. */
  def observation(problem: Problem, plan: Plan, seconds: Double): Observation = {
    val modelled = (plan.seconds - plan.warmUpSeconds) / plan.correction
    // Its time is parted as its forecast was.
    val warm = seconds * modelled / (modelled + plan.warmUpSeconds)
    Observation(isMllib(plan), modelled, warm, Some(sizeOf(problem)))
  }

  private def convertingShare(plan: Plan) =
    Seq(Term.BoxedValues, Term.BoxedRecords, Term.WeighedValues)
      .map(term => plan.terms(term.id) * model.rate(term))
      .sum / plan.seconds

  private def isMllib(plan: Plan) = plan.operator == MllibCost.name

  /** Roughly the seconds that it takes on some one core, whatever the plan and the model. */
  private def sizeOf(problem: Problem) = {
    val flops = problem.denseFlops * problem.left.density * problem.right.density
    0.05 + flops / 30e9 + (problem.operands.map(_.bytes).sum + problem.result.bytes) / 1e9
  }
}

object Forecaster {
  private val DriftPower = 0.05

  /** Millions of small objects are at the collector's mercy, so their time is less sure. */
  private val DoubtOfConversion = 0.8
}
