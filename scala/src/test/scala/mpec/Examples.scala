package mpec

import mpec.cost.{Blas, BlockSize, Cluster, Problem}
import mpec.model.TimeModel
import mpec.operators.Operators
import mpec.plan.Advisor
import mpec.rulebook.Rules
import mpec.util.Units.GiB

object Examples {
  val jvmBlas: Blas = Blas(Blas.VectorApi, 20, "executor")
  val laptop: Cluster = Cluster(1, 2, GiB, GiB, jvmBlas, local = true)
  val cluster: Cluster = Cluster(4, 8, 16 * GiB, 4 * GiB, jvmBlas)

  val rules: Rules = Rules(disabled = Set.empty)

  def advisor(on: Cluster): Advisor = Advisor(on, TimeModel.embedded, Operators.costs, rules)

  def problem(m: Long, k: Long, n: Long, block: Int = 1024, partitions: Int = 2): Problem =
    Shapes((m, k), (k, n), Some(BlockSize.square(block)), Some(partitions)).problem(cluster)
}
