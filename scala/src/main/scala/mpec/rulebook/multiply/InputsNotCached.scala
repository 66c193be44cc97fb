package mpec.rulebook.multiply

import mpec.cost.Storage
import mpec.rules.{Finding, Remedy, Rule, Severity}

object InputsNotCached extends Rule[MultiplyFacts]("inputs-not-cached") {
  override protected val follows: Set[String] = MultiplyFacts.OfLayout + FasterPlan.id

  def check(facts: MultiplyFacts): Option[Finding] = {
    import facts.{advisor, call, cluster, problem, ways}
    val sides = Seq(("left", "a", problem.left), ("right", "b", problem.right))
    val uncached = sides.filter(_._3.storage == Storage.Uncached)
    when(uncached.nonEmpty && call.frame.isEmpty) {
      val subject = if (uncached.size == 2) "both inputs" else s"the ${uncached.head._1} input"
      val caching = uncached.map(side => s"${side._2}.cache()")
      // The code must not go back to a plan that another finding leaves.
      val leavesMllib = ways.isDoomed || Severity.ofWaste(ways.savedSeconds) != Severity.Info
      val product = if (leavesMllib) call.multiply else call.plain(facts.current.choice.splits)
      val waste = advisor.occasion.makings.map { making =>
        val reads = if (making.isBothSides) 3 else 1
        reads * making.readSeconds / cluster.slots.min(problem.side(making.isRight).partitions)
      }.sum
      finding(
        Severity.ofWaste(waste),
        s"$problem computes $subject twice",
        "MLlib reads an input once to list its blocks and again to shuffle them",
        Remedy(s"${caching.mkString(" and ")} first", code = Some(call.code(product, caching)))
      ).costing(waste)
    }
  }
}
