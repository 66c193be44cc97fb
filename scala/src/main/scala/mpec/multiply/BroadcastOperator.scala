package mpec.multiply

import org.apache.spark.rdd.RDD

import mpec.cost.BroadcastCost
import mpec.kernel.{Block, BlockSums, HeldSide}

/** Sends one side whole to every executor, and multiplies the other where it lies. */
final class BroadcastOperator(cost: BroadcastCost) extends Operator {

  def run(job: Job): RDD[Block] = {
    import job.{choice, problem}
    val (sendsRight, output) = (cost.sendsRight, job.output)
    val (streamed, sent) = if (sendsRight) (job.left, job.right) else (job.right, job.left)

    val (lines, placement) =
      if (cost.gathersLines(problem, choice)) gather(streamed.blocks, job)
      else if (choice.splits > 1) (streamed.blocks, None)
      else inPlace(streamed)

    val linesAreBlocks = problem.k.blocks == 1
    val holdsInput = cost.holdsInput(problem, choice)
    val products = Sent.beside(lines, Seq(sent.blocks), job).flatMap { case (blocks, wholes) =>
      val held = new HeldSide(wholes.head, sendsRight, output)
      if (linesAreBlocks) blocks.flatMap(block => held.multiply(Seq(block)))
      else if (holdsInput) held.multiply(blocks.toVector)
      else {
        val sums = new BlockSums(output)
        held.accumulate(blocks, sums)
        sums.drain()
      }
    }
    if (choice.splits > 1) PartialSums(products, choice.splits.toDouble, job)
    else placement.fold(products)(new PlacedBlocks(products, _))
  }

  private def gather(blocks: RDD[Block], job: Job): (RDD[Block], Option[BlockPartitioner]) = {
    val (sendsRight, tasks) = (cost.sendsRight, job.choice.partitions)
    val rows = Ranges(job.problem.m.blocks.toInt, if (sendsRight) tasks else 1)
    val cols = Ranges(job.problem.n.blocks.toInt, if (sendsRight) 1 else tasks)
    val ranges = if (sendsRight) rows else cols
    val addressed = blocks.map(block => ranges.of(HeldSide.line(block, !sendsRight)) -> block)
    (BlockShuffle(addressed, tasks), Some(TilePartitioner(rows, cols)))
  }

  private def inPlace(streamed: Input): (RDD[Block], Option[BlockPartitioner]) = {
    val byRow = cost.sendsRight
    streamed.survey.filter(_.isStable).fold((streamed.blocks, Option.empty[BlockPartitioner])) {
      survey =>
        val owners = (if (byRow) survey else survey.transpose).rowOwners
        val placement = LinePartitioner(owners, byRow, streamed.blocks.getNumPartitions)
        (Expected.placement(streamed.blocks, placement), Some(placement))
    }
  }
}
