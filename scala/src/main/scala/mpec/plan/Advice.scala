package mpec.plan

import mpec.cost.Problem
import mpec.messages.AdviceFields
import mpec.query.QuerySummary
import mpec.rules.{Agreement, Finding}

/** The three plans for one product.
  *
  * @param current what plain `left.multiply(right)` would run
  * @param recommended the best numbers for plain MLlib, given inputs built with them
  * @param tuned what `Mpec.multiply` would run
  */
final case class Plans(problem: Problem, current: Plan, recommended: Plan, tuned: Plan)

/** What will happen, and what to change. `explanation` is empty where there is no product. */
final case class Advice(
    subject: String,
    explanation: Option[Explanation],
    findings: Seq[Finding],
    basis: String,
    assumptions: Seq[String]
) {
  // Outside the constructor, whose shape programs were built against.
  private var forecast = Option.empty[QuerySummary]
  private var showsProduct = true

  /** The forecast of a DataFrame's query. None for a product of two matrices, and in a `copy`. */
  def query: Option[QuerySummary] = forecast

  private[mpec] def about(query: QuerySummary, isMatrix: Boolean): Advice = {
    val made = copy()
    made.forecast = Some(query)
    made.showsProduct = isMatrix
    made
  }

  private[mpec] def adding(more: Seq[Finding]): Advice = {
    val made = copy(findings = Agreement(findings ++ more))
    forecast.fold(made)(made.about(_, showsProduct))
  }

  /** The product that the text shows. */
  private[mpec] def shown: Option[Explanation] = explanation.filter(_ => showsProduct)

  private[mpec] def productTitle: String =
    if (query.isEmpty) subject else s"Gram product ${product.problem}"

  def plans: Option[Plans] = explanation.map(_.plans)
  def shape: Option[Seq[Long]] = plans.map(_.problem.shape)
  def current: Plan = product.current
  def recommended: Plan = product.recommended
  def tuned: Plan = product.tuned

  /** One line: what will happen, and the one best thing to do. */
  def verdict: String = query
    .map(Verdict.ofQuery(_, shown.map(_.plans.problem), findings))
    .orElse(explanation.map(found => Verdict.ofProduct(found.plans, found.advisor, findings)))
    .getOrElse(s"$subject: ${Verdict.upshot(findings)}")

  /** Spark settings to change. */
  def conf: Map[String, String] = Finding.settings(findings)

  def callsForAction: Boolean = findings.exists(_.callsForAction)

  private def product: Plans =
    plans.getOrElse(throw new NoSuchElementException(s"$subject holds no product to plan"))

  override def toString: String = AdviceText(this).all

  def toJson: java.util.Map[String, Any] = toMessage.toJson

  private[mpec] def toMessage = AdviceFields(
    shape = shape,
    current = plans.map(_.current.toMessage),
    recommended = plans.map(_.recommended.toMessage),
    tuned = plans.map(_.tuned.toMessage),
    conf = conf.toSeq.sorted,
    findings = findings.map(_.toMessage),
    basis = basis,
    assumptions = assumptions,
    query = query.map(_.toMessage),
    verdict = verdict
  )
}
