package mpec.plan

import mpec.cost.{Blas, Cluster, OperatorCost, Problem}
import mpec.model.{Corrections, TimeModel}
import mpec.rules.{Finding, Workload}
import mpec.util.Units

/** Plans and rules together: from a description of the work to advice. */
final case class Advisor(
    cluster: Cluster,
    model: TimeModel,
    operators: Seq[OperatorCost],
    rules: Rulebook,
    assumptions: Seq[String] = Nil,
    defaultParallelism: Option[Int] = None,
    corrections: Corrections = Corrections()
) {
  val pricer: Pricer = Pricer(cluster, model, operators)
  val planner: Planner = new Planner(pricer)
  val forecast: Forecaster = Forecaster(pricer, corrections, model.hardware)

  def assuming(more: Seq[String]): Advisor = copy(assumptions = assumptions ++ more)

  def multiply(problem: Problem, splits: Int = 1): Advice = {
    val plain = pricer.plain(problem, splits)
    val (current, best) = (forecast(problem, plain), planner.recommended(problem, plain))
    val recommended = if (best eq plain) current else forecast(problem, best)
    val plans = Plans(problem, current, recommended, forecast(problem, planner.tuned(problem)))
    val findings = rules.onMultiply(plans, this)
    val passing = problem.kept.filter(_.topK.isEmpty).map(_ => "Few scores pass the threshold.")
    Advice(
      problem.toString,
      Some(new Explanation(plans, this)),
      findings,
      model.basis,
      assumptions ++ passing ++ blasAssumption ++ timeAssumptions(current)
    )
  }

  def clusterFindings: Seq[Finding] =
    rules.onCluster(cluster, defaultParallelism)

  /** Advice on running a DataFrame, and on its Gram product where it holds a matrix. */
  def dataFrame(workload: Workload, gram: Option[Problem]): Advice = {
    val own = rules.onDataFrame(workload)
    val product = gram.map(multiply(_))
    val subject = (workload.toString +: gram.map(problem => s"Gram product $problem").toSeq)
    Advice(
      subject.mkString("\n"),
      product.flatMap(_.explanation),
      Finding.ranked(own ++ product.toSeq.flatMap(_.findings)),
      model.basis,
      product.fold(assumptions)(_.assumptions)
    )
  }

  def withClusterFindings(advice: Advice): Advice =
    advice.copy(findings = Finding.ranked(advice.findings ++ clusterFindings))

  private def timeAssumptions(plan: Plan): Seq[String] =
    plan.extrapolation.map(reach => s"The model extrapolates: $reach.").toSeq ++
      Some(plan.correction).filter(_ != 1).map { factor =>
        s"Like earlier multiplies here, it takes ${Units.percent(factor)} of the model's time."
      }

  private def blasAssumption: Option[String] = cluster.blas.source match {
    case Blas.Assumed => Some("BLAS is as fast as on the machine that the model was fitted on.")
    case "driver" if !cluster.local => Some("The executors' BLAS is as fast as this machine's.")
    case _ => None
  }
}
