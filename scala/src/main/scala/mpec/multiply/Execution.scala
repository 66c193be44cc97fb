package mpec.multiply

import org.apache.spark.Partitioner
import org.apache.spark.mllib.linalg.distributed.BlockMatrix
import org.apache.spark.rdd.RDD

import mpec.Session
import mpec.cost.{Cache, Cluster, MllibCost, Operand, Problem}
import mpec.kernel.{Block, Output}
import mpec.listener.Expectation
import mpec.observe.{Ancestry, Described, Layouts}
import mpec.plan.{Plan, Reblocking}

/** A plan for live inputs: re-block them, run the operator, re-block the product. */
private final case class Execution(
    left: Described,
    right: Described,
    problem: Problem,
    plan: Plan,
    cluster: Cluster
) {
  private val reblocking = Reblocking(Cache.settle(problem, cluster), plan.choice, cluster)
  private val prepared = reblocking.prepared
  private val sparseBelow = if (problem.denseOutput) 0.0 else Operand.SmallerSparseBelow

  /** @param keptIn where to leave the product, in shuffle files that every later read reuses */
  def build(session: Session, startedNanos: Long, keptIn: Option[Partitioner]): BlockMatrix = {
    val second = input(right, reblocking.right)
    val first =
      if (!prepared.symmetric) input(left, reblocking.left)
      else {
        val mirrored = MllibOperator.matrix(second.blocks, prepared.right).transpose
        Input(mirrored.blocks, second.survey.map(_.transpose))
      }
    val output = Output(prepared.m, prepared.n, sparseBelow, prepared.symmetric)
    val job = Job(first, second, prepared, plan.choice, cluster, output, keptIn.isDefined)
    val made = Operator.byName(plan.operator).run(job)
    val product = if (prepared.symmetric) Symmetry.complete(made, problem.denseOutput) else made
    val finished =
      reblocking.result.fold(product)(Reblock(product, prepared.result, _, sparseBelow))
    val blocks = keptIn.fold(finished)(keep(finished, _))
    Ancestry.markProduct(blocks, plan.operator)
    declareLayout(blocks)

    val inputIds = Set(left.blocks.id, right.blocks.id)
    val eagerSeconds = (System.nanoTime() - startedNanos) / 1e9
    session.expect(
      Expectation(problem, plan, cluster, blocks.id, inputIds, eagerSeconds, tuned = true)
    )
    MllibOperator.matrix(blocks, problem.result)
  }

  private def input(side: Described, target: Option[Operand]): Input =
    target.fold(Input(side.blocks, side.survey)) { moved =>
      Input(Reblock.input(side.blocks, side.operand, moved), None)
    }

  private def keep(blocks: RDD[Block], placement: Partitioner): RDD[Block] =
    if (plan.operator == MllibCost.name && blocks.partitioner.contains(placement)) blocks
    else {
      val addressed = blocks.map(block => placement.getPartition(block._1) -> block)
      Ancestry.markSettled(
        new PlacedBlocks(BlockShuffle(addressed, placement.numPartitions), placement)
      )
    }

  private def declareLayout(blocks: RDD[Block]): Unit =
    for (
      first <- left.survey; second <- right.survey
      if problem.denseOutput || left.isAllDense && right.isAllDense
    )
      if (left.isFull && right.isFull)
        Layouts.declareFullProduct(blocks, problem.result, first, second)
      else if (reblocking.moves.isEmpty)
        Layouts.declareProduct(blocks, problem.result, first, second)
}
