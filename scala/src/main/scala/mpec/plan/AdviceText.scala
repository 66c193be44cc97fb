package mpec.plan

import mpec.rules.{Agreement, Finding}

/** Advice as text, in the parts that the log gives different levels. */
final case class AdviceText(advice: Advice) {
  private val (urgent, notes) = advice.findings.partition(_.callsForAction)

  def all: String = (advice.verdict +: (figures ++ warnings ++ remarks ++ assumed)).mkString("\n")

  def warnings: Seq[String] = urgent.map(_.toString)

  def remarks: Seq[String] = notes.map(AdviceText.note(_, urgent))

  def assumed: Seq[String] = advice.assumptions.map("assumed: " + _)

  def figures: Seq[String] = advice.query.toSeq.flatMap(_.lines) ++
    advice.shown.toSeq.flatMap { product =>
      val width = product.routes.map(_.label.length).max + 1
      Seq(s"  ${advice.productTitle}").filter(_ => advice.query.isDefined) ++
        product.routes.map(route =>
          s"  ${(route.label + ":").padTo(width, ' ')} ${route.plan.costText}; ${route.how}"
        )
    }
}

object AdviceText {

  /** What calls for no action gets one line. */
  def note(found: Finding, urgent: Seq[Finding]): String =
    s"note: ${found.headline} (${found.id})" +
      (if (urgent.exists(Agreement.mends(_, found))) "; the fix above mends that too"
       else s": ${found.grounds.remedies.head}")
}
