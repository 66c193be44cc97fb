package mpec.plan

import mpec.cost.{MllibCost, Problem}
import mpec.model.{Corrections, Features}

/** Refines the time of a chosen plan. The search uses the rates alone, which is much quicker. */
final case class Forecaster(
    pricer: Pricer,
    corrections: Corrections,
    hardware: Map[String, Double]
) {
  import pricer.model

  def features(problem: Problem, plan: Plan): Map[String, Double] =
    Features.of(
      problem,
      plan.choice,
      pricer.operatorNames,
      plan.terms,
      pricer.cluster.executors,
      hardware
    )

  def apply(problem: Problem, plan: Plan): Plan = {
    lazy val described = features(problem, plan)
    val modelled = model.predictor.fold(plan.seconds) { predictor =>
      // A model of shapes alone is taken to describe plain MLlib; the rates scale it to the plan.
      if (predictor.knowsPlans) predictor.seconds(described, plan.seconds)
      else {
        val plain =
          pricer.plain(problem, if (plan.operator == MllibCost.name) plan.choice.splits else 1)
        predictor.seconds(features(problem, plain), plain.seconds) * plan.seconds / plain.seconds
      }
    }
    val correction = corrections.factor(plan.operator == MllibCost.name, modelled)
    val extrapolation = if (model.domain.isEmpty) None else model.extrapolation(described)
    val (seconds, widening) = (modelled * correction, extrapolation.fold(1.0)(_.widening))
    plan.copy(
      seconds = seconds,
      secondsRange = (
        seconds * math.pow(model.range._1, widening),
        seconds * math.pow(model.range._2, widening)
      ),
      correction = correction,
      extrapolation = extrapolation
    )
  }
}
