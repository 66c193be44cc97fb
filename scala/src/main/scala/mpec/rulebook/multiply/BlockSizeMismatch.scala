package mpec.rulebook.multiply

import mpec.rules.{Finding, Rule, Severity}

object BlockSizeMismatch extends Rule[MultiplyFacts]("block-size-mismatch") {
  def check(facts: MultiplyFacts): Option[Finding] = when(!facts.problem.innerBlocksMatch) {
    import facts.problem.{left, right}
    finding(
      Severity.Error,
      s"MLlib will refuse ${facts.problem}",
      s"the left blocks have ${left.cols.blockSize} columns, " +
        s"but the right blocks have ${right.rows.blockSize} rows",
      facts.remedies(s"build the right matrix with rowsPerBlock=${left.cols.blockSize}")
    )
  }
}
