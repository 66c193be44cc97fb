package mpec.multiply

import org.apache.spark.rdd.RDD

import mpec.cost.{GridCost, InnerSplitCost}
import mpec.kernel.{Block, BlockSums, HeldSide, Output, transposed}

/** Multiplies each partition of one input by the matching blocks of the other, and sums. */
object InnerSplitOperator extends Operator {

  def run(job: Job): RDD[Block] = {
    val anchored = for {
      isRight <- InnerSplitCost.anchorIsRight(job.problem, job.choice)
      owners <- innerOwners(job, isRight)
    } yield PartialSums(partials(job, isRight, owners), job.choice.splits.toDouble, job)
    anchored.getOrElse {
      new GridOperator(GridCost.OuterProduct)
        .run(job.copy(choice = InnerSplitCost.asGrid(job.choice)))
    }
  }

  private def innerOwners(job: Job, isRight: Boolean): Option[Map[Int, Int]] =
    job.side(isRight).survey.map(survey => (if (isRight) survey else survey.transpose).rowOwners)

  private def partials(job: Job, isRight: Boolean, owners: Map[Int, Int]): RDD[Block] = {
    val (output, tasks) = (job.output, job.choice.splits)
    def checked(side: Boolean) =
      Expected.placement(job.side(side).blocks, LinePartitioner(owners, byRow = side, tasks))
    val aligned =
      InnerSplitCost.isAligned(job.problem) && innerOwners(job, !isRight).contains(owners)
    val merges = aligned && InnerSplitCost.merges(job.problem)

    if (job.problem.symmetric)
      checked(isRight).mapPartitions { blocks =>
        val groups = if (merges) lines(blocks, isRight) else Iterator(blocks.toVector)
        sum(groups.map(group => group -> group.iterator.map(transposed)), isRight, output)
      }
    else {
      val other =
        if (aligned) checked(!isRight)
        else {
          val placement = LinePartitioner(owners, byRow = !isRight, tasks)
          val addressed =
            job.side(!isRight).blocks.map(block => placement.getPartition(block._1) -> block)
          BlockShuffle(addressed, tasks)
        }
      checked(isRight).zipPartitions(other) { (anchor, arriving) =>
        val groups =
          if (merges) merge(anchor, arriving, isRight) else Iterator(anchor.toVector -> arriving)
        sum(groups, isRight, output)
      }
    }
  }

  private type Group = (Vector[Block], Iterator[Block])

  private def sum(groups: Iterator[Group], isRight: Boolean, output: Output): Iterator[Block] = {
    val sums = new BlockSums(output)
    for ((held, others) <- groups) new HeldSide(held, isRight, output).accumulate(others, sums)
    sums.drain()
  }

  /** Each line of the anchor, with the other side's blocks up to the same inner index. */
  private def merge(anchor: Iterator[Block], other: Iterator[Block], isRight: Boolean) = {
    val waiting = Expected.ascending(other, HeldSide.inner(_, !isRight)).buffered
    def upTo(index: Int) = takeWhile(waiting)(HeldSide.inner(_, !isRight) <= index)
    val groups =
      lines(anchor, isRight).map(line => line -> upTo(HeldSide.inner(line.head, isRight)))
    // The rest is read too, since only that shows that none of it was out of order.
    groups ++ Iterator(Vector.empty[Block] -> waiting)
  }

  private def lines(blocks: Iterator[Block], isRight: Boolean): Iterator[Vector[Block]] = {
    val waiting = Expected.ascending(blocks, HeldSide.inner(_, isRight)).buffered
    Iterator.continually(waiting.headOption).takeWhile(_.isDefined).map { first =>
      val index = HeldSide.inner(first.get, isRight)
      takeWhile(waiting)(HeldSide.inner(_, isRight) == index).toVector
    }
  }

  /** Unlike an iterator's own method, this leaves the first block that fails in `waiting`. */
  private def takeWhile(
      waiting: scala.collection.BufferedIterator[Block]
  )(holds: Block => Boolean) =
    new Iterator[Block] {
      def hasNext: Boolean = waiting.hasNext && holds(waiting.head)
      def next(): Block = waiting.next()
    }
}
