package mpec.rulebook.multiply

import mpec.cost.Operand
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units

object DenseDataInSparseBlocks extends Rule[MultiplyFacts]("dense-data-in-sparse-blocks") {
  def check(facts: MultiplyFacts): Option[Finding] =
    facts.problem.operands.find(side => side.sparse && side.density >= Operand.SparseBelow).map {
      side =>
        finding(
          Severity.Warning,
          s"the $side matrix keeps dense data in sparse blocks",
          s"${Units.percent(side.density)} of its cells are set, and MLlib multiplies a sparse " +
            "left block without BLAS and copies a sparse right block for every pair",
          "build it with mpec.to_block_matrix, not CoordinateMatrix.toBlockMatrix"
        )
    }
}
