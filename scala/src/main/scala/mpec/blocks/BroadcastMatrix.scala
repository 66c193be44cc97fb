package mpec.blocks

import org.apache.spark.rdd.RDD
import org.apache.spark.{NarrowDependency, OneToOneDependency, Partition, TaskContext}

import mpec.kernel.{Block, transposed}

/** Whole matrices that every task can read: broadcast on a cluster, and shared in local mode. */
object BroadcastMatrix {

  /** One element for each partition of `streamed`: its contents, and the blocks of each matrix. */
  def beside[T](
      streamed: RDD[T],
      matrices: Seq[RDD[Block]],
      runsOnce: Boolean
  ): RDD[(Iterator[T], Seq[Vector[Block]])] = {
    val origins = matrices.toVector.map(Origin.of)
    val sources = origins.map(_.blocks).distinct
    val reader =
      if (streamed.context.isLocal)
        new SharedReader(streamed, sources, sources.map(new SharedMatrix(_)))
      else {
        val broadcasts = sources.map(Broadcasts.of)
        val reading =
          streamed.mapPartitions(part => Iterator(part -> broadcasts.map(_.value.toVector)))
        Broadcasts.freeLater(sources.zip(broadcasts), reading, runsOnce)
        reading
      }
    val views = origins.map(origin => sources.indexOf(origin.blocks) -> origin.transposed)
    reader.map { case (part, wholes) =>
      part -> views.map { case (at, flipped) =>
        if (flipped) wholes(at).map(transposed) else wholes(at)
      }
    }
  }
}

private final class EveryPartition(matrix: RDD[Block]) extends NarrowDependency[Block](matrix) {
  def getParents(task: Int): Seq[Int] = rdd.partitions.indices
}

private final class SharedReader[T](
    streamed: RDD[T],
    sources: Seq[RDD[Block]],
    shared: Seq[SharedMatrix]
) extends RDD[(Iterator[T], Seq[Vector[Block]])](
      streamed.context,
      new OneToOneDependency(streamed) +: sources.map(new EveryPartition(_))
    ) {

  protected def getPartitions: Array[Partition] = streamed.partitions

  def compute(
      split: Partition,
      context: TaskContext
  ): Iterator[(Iterator[T], Seq[Vector[Block]])] = {
    val wholes = shared.zip(sources).map { case (matrix, source) => matrix.read(source, context) }
    Iterator(streamed.iterator(split, context) -> wholes)
  }
}
