package mpec.sparse

import org.apache.spark.mllib.linalg.distributed.{BlockMatrix, MatrixEntry}
import org.apache.spark.rdd.RDD

import mpec.convert.EntrySource
import mpec.cost.{BlockSize, Cluster, Problem}
import mpec.util.{Numbering, Tallies}

/** @param products the scalar products: the sum over inner indices of their two degrees' product
  * @param entries the cells that those fall in
  */
final case class EntryEstimate(products: Double, entries: Double)

/** A very sparse product, entries in and entries out, with no blocks.
  *
  * Left rows and right columns are hashed into strips, and each pair of strips is one task. So no
  * product is shuffled, and a hub's products are spread over all tasks.
  */
final class EntryProduct(left: EntrySource, right: EntrySource, cluster: Cluster) {
  import EntryProduct._

  Problem(left.describe((1, 1)), right.describe((1, 1)))

  private def strips(side: EntrySource): Int = {
    val forMemory = side.count * BytesPerEntry / (HeapShare * cluster.heapBytes / cluster.cores)
    math.ceil(forMemory.max(math.sqrt(2.0 * cluster.slots))).toInt
  }

  def entries: RDD[MatrixEntry] = tasks(left.entries, strips(left)).flatMap(_.entries)

  /** Only the blocks that an entry falls in. */
  def toBlocks: BlockMatrix =
    EntrySource
      .Known(entries, left.numRows, right.numCols, estimate.entries.toLong)
      .toBlocks((BlockSize.MllibDefault, BlockSize.MllibDefault), cluster)

  /** Degrees give the products exactly. A sample of rows shows how many of them share a cell. */
  def estimate: EntryEstimate = {
    val parts = strips(left) + strips(right)
    val byInner = Strips(left.transpose.entries, parts).zip(Strips(right.entries, parts))
    val products = Tallies.of(byInner)(_.map(degreeProducts).toArray).flatten.map(_.toDouble).sum
    val oneIn = (products / SampledProducts).min(left.count / SampledEntries).max(1).toInt
    val sampled = tasks(
      left.entries.filter(entry => Strips.of(~entry.i, oneIn) == 0),
      (strips(left) / oneIn).max(1)
    )
    val counts = Tallies.of(sampled)(
      _.flatMap(task =>
        Seq(task.products, task.entries.foldLeft(0L)((count, _) => count + 1))
      ).toArray
    )
    val (tried, cells) = (counts.map(_(0)).sum, counts.map(_(1)).sum)
    EntryEstimate(products, if (tried == 0) products else products * cells / tried)
  }

  private def tasks(rows: RDD[MatrixEntry], parts: Int): RDD[StripProduct] =
    Strips(rows, parts)
      .cartesian(Strips(right.transpose.entries, strips(right)))
      .map(pair => new StripProduct(pair._1, pair._2))
}

private object EntryProduct {
  private val BytesPerEntry = 100.0
  private val HeapShare = 0.25
  private val SampledProducts = 2e6
  private val SampledEntries = 2e4

  private def degreeProducts(strips: (Array[Long], Array[Long])): Long = {
    val inners = new Numbering
    val (starts, _) = Numbering.group(Strips.numbers(strips._1, 0)(inners.add), inners.size)
    Strips
      .numbers(strips._2, 0)(inners.find)
      .iterator
      .filter(_ >= 0)
      .map(at => (starts(at + 1) - starts(at)).toLong)
      .sum
  }
}
