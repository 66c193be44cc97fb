package mpec.rulebook.multiply

import mpec.cost.Arithmetic
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units

object BlasCliff extends Rule[MultiplyFacts]("blas-cliff") {
  private val NoticeableShare = 0.05

  def check(facts: MultiplyFacts): Option[Finding] = {
    import facts.{problem, ways}
    val share = Arithmetic.cliffShare(problem)
    when(!facts.cluster.blas.native && !problem.left.sparse && share >= NoticeableShare) {
      val waste = ways.savedSeconds
      finding(
        Severity.ofWaste(waste),
        s"$problem falls off the JVM BLAS's cliff",
        s"with blocks of ${problem.block}, an integer overflow sends ${Units.percent(share)} of " +
          "the arithmetic to a naive kernel, up to ten times slower",
        ways.or("build both inputs by toBlockMatrix(1000, 1000)"): _*
      ).costing(waste)
    }
  }
}
