package mpec.rulebook.multiply

import mpec.cost.Storage
import mpec.rules.{Finding, Rule, Severity}

object InputsNotCached extends Rule[MultiplyFacts]("inputs-not-cached") {
  def check(facts: MultiplyFacts): Option[Finding] = {
    val sides = Seq("left" -> facts.problem.left, "right" -> facts.problem.right)
    val uncached = sides.collect { case (name, side) if side.storage == Storage.Uncached => name }
    when(uncached.nonEmpty) {
      val subject = if (uncached.size == 2) "both inputs" else s"the ${uncached.head} input"
      finding(
        Severity.Warning,
        s"${facts.problem} computes $subject twice",
        "MLlib reads an input once to list its blocks and again to shuffle them",
        s"call .cache() or .persist() on $subject first"
      )
    }
  }
}
