package mpec.rulebook.frame

import mpec.rules.{Finding, Rule, Severity, Workload}

object VectorCrossJoin extends Rule[Workload]("vector-cross-join") {
  def check(work: Workload): Option[Finding] = when(work.crossesVectors) {
    finding(
      Severity.Warning,
      "the DataFrame joins every vector with every other",
      "a cross join of two vector columns makes a row for each pair",
      "mpec.similar(left, right, top_k=k), or with threshold="
    )
  }
}
