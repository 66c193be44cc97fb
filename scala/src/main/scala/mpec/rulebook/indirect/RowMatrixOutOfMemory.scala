package mpec.rulebook.indirect

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.number

object RowMatrixOutOfMemory extends Rule[IndirectFacts]("row-matrix-out-of-memory") {
  def check(facts: IndirectFacts): Option[Finding] = when(facts.shortfalls.nonEmpty) {
    val headline =
      s"${facts.call.title} of about ${number(facts.width.get)} columns will not fit in memory"
    finding(Severity.Error, headline, facts.shortfalls.mkString("; "), facts.remedies: _*)
  }
}
