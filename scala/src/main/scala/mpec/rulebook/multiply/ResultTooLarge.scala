package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.bytes

object ResultTooLarge extends Rule[MultiplyFacts]("result-too-large") {

  /** A result may lie on disk; past this many times the cluster's memory, that is unlikely. */
  private val HopelessFactor = 20

  def check(facts: MultiplyFacts): Option[Finding] = {
    val result = facts.problem.result
    val memory = facts.cluster.heapBytes * facts.cluster.executors
    val size = facts.problem.kept.fold(result.bytes)(_.bytes(facts.problem))
    val form = if (facts.problem.kept.isDefined) "cut to each row's best" else "in dense blocks"
    when(size > memory) {
      finding(
        if (size > HopelessFactor * memory) Severity.Error else Severity.Warning,
        s"the result of ${facts.problem} is too large for the cluster",
        s"$result $form is ${bytes(size)}; the executors have ${bytes(memory)}",
        "for each row's best scores, mpec.similar with top_k= or threshold=; or filter the " +
          "product's blocks, or write them out, without caching them; or add executors"
      )
    }
  }
}
