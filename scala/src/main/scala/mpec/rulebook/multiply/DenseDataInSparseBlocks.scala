package mpec.rulebook.multiply

import mpec.cost.Operand
import mpec.rules.{Finding, Remedy, Rule, Severity}
import mpec.util.Units

object DenseDataInSparseBlocks extends Rule[MultiplyFacts]("dense-data-in-sparse-blocks") {
  def check(facts: MultiplyFacts): Option[Finding] = {
    import facts.{call, problem, ways}
    problem.operands.find(side => side.sparse && side.density >= Operand.SparseBelow).map { side =>
      val builder = call.language.pick("mpec.to_block_matrix", "Mpec.toBlockMatrix")
      finding(
        Severity.ofWaste(ways.savedSeconds),
        s"$problem keeps dense data in sparse blocks",
        s"${Units.percent(side.density)} of the $side matrix's cells are set, and MLlib multiplies " +
          "a sparse left block without BLAS and copies a sparse right block for every pair",
        ways.remedies.filter(_.code.isDefined) :+
          Remedy(s"build it by $builder(entries), in place of entries.toBlockMatrix()"): _*
      ).costing(ways.savedSeconds)
    }
  }
}
