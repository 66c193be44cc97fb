package mpec.rulebook.frame

import mpec.rules.{Finding, Remedy, Rule, Severity, Workload}

object VectorCrossJoin extends Rule[Workload]("vector-cross-join") {
  def check(work: Workload): Option[Finding] = when(work.crossesVectors) {
    finding(
      Severity.Warning,
      "the DataFrame joins every vector with every other",
      "a cross join of two vector columns makes a row for each pair",
      Remedy(
        work.language.pick(
          "mpec.similar(left, right, top_k=10)",
          "Mpec.similar(left, Some(right), topK = Some(10))"
        ),
        note = "or with a threshold"
      )
    ).costing(Double.PositiveInfinity)
  }
}
