package mpec.plan

import mpec.cost.Kept
import mpec.util.Language

/** How a caller asked about a product, so that a fix is a call that this caller can make.
  *
  * @param keywords the caller's Python keywords for a DataFrame's columns
  * @param frame the expression for a DataFrame whose Gram product this is
  * @param isTuned whether mpec's plan runs, and not MLlib's
  * @param hasRdds false over Spark Connect
  */
final case class Call(
    language: Language = Language.Scala,
    transposed: (Boolean, Boolean) = (false, false),
    keywords: String = "",
    frame: Option[String] = None,
    isTuned: Boolean = false,
    hasRdds: Boolean = true
) {
  def isPython: Boolean = language == Language.Python

  def multiply: String =
    frame.fold(named("multiply", "multiply", operands))(df => named("gram", "gram", Seq(df)))

  def multiplyEntries: String = named("multiply_entries", "multiplyEntries", operands)

  def similar(kept: Kept): String = {
    val wanted = kept.topK.map(count => language.pick(s"top_k=$count", s"topK = Some($count)")) ++
      kept.threshold.map(least => language.pick(s"threshold=$least", s"threshold = Some($least)"))
    named("similar", "similar", language.pick(Seq("a", "b"), Seq("a", "Some(b)")) ++ wanted)
  }

  /** MLlib's own call. PySpark's has no splits. */
  def plain(splits: Int): String = {
    val flip = language.pick(".transpose()", ".transpose")
    val more = if (splits > 1 && !isPython) s", $splits" else ""
    s"a${if (transposed._1) flip else ""}.multiply(b${if (transposed._2) flip else ""}$more)"
  }

  /** Lines to paste, which leave `expression` in `product`. */
  def code(expression: String, before: Seq[String] = Nil): String = {
    val imports = Seq(language.pick("import mpec", "import mpec.Mpec"))
      .filter(_ => expression.toLowerCase.startsWith("mpec."))
    (imports ++ before :+ s"${language.pick("", "val ")}product = $expression").mkString("\n")
  }

  private def operands: Seq[String] = {
    val (sides, flipped) =
      frame.fold((Seq("a", "b"), transposed))(df => (Seq(df, df), (true, false)))
    sides ++ Seq("a" -> flipped._1, "b" -> flipped._2).collect { case (side, true) =>
      language.pick(s"transpose_$side=True", s"transpose${side.capitalize} = true")
    }
  }

  private def named(python: String, scala: String, arguments: Seq[String]) =
    language.pick(s"mpec.$python", s"Mpec.$scala") +
      (arguments :+ keywords).filter(_.nonEmpty).mkString("(", ", ", ")")
}
