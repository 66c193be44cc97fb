package mpec.multiply

import org.apache.spark.rdd.RDD

import mpec.cost.Tiling
import mpec.kernel.{Block, HeldSide}
import mpec.util.Indices

/** Gives every task both inputs, from which it picks the blocks of its tile. */
object SharedOperator extends Operator {

  def run(job: Job): RDD[Block] = {
    val tiles = Tiles(Tiling.of(job.problem, job.choice))
    val (tasks, output) = (new Indices(job.left.blocks.context, tiles.tasks), job.output)
    val made = Sent.beside(tasks, Seq(job.left.blocks, job.right.blocks), job).flatMap {
      case (index, wholes) =>
        val task = index.next()
        def isInSplit(index: Int) = tiles.inner.of(index) == tiles.splitOf(task)
        val lefts = wholes(0).filter { case ((row, index), _) =>
          tiles.rows.of(row) == tiles.rowOf(task) && isInSplit(index)
        }
        val rights = wholes(1).filter { case ((index, col), _) =>
          tiles.cols.of(col) == tiles.colOf(task) && isInSplit(index)
        }
        new HeldSide(rights, isRight = true, output).multiply(lefts)
    }
    tiles.finish(made, job)
  }
}
