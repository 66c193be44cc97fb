package mpec.observe

import scala.collection.mutable

import org.apache.spark.ml.attribute.AttributeGroup
import org.apache.spark.sql.DataFrame

import mpec.convert.{FrameLayout, FrameOptions, FrameReader, RowRole}
import mpec.cost.{BlockSize, Operand}
import mpec.util.Units

/** The size of a DataFrame and of the matrix in it, from at most one tiny job unless `exact`. */
final class FrameProfile(df: DataFrame, options: FrameOptions, exact: Boolean) {
  import FrameProfile._

  val estimate = new FrameEstimate(df)

  private val block = (BlockSize.MllibDefault, BlockSize.MllibDefault)
  private val guesses = mutable.LinkedHashSet.empty[String]
  private val layout = FrameLayout.of(df.schema, options)

  private lazy val peek: Option[Peek] =
    if (!estimate.canPeek) None
    else {
      val rows = layout match {
        case Right(found: FrameLayout.Rows) =>
          FrameReader
            .rows(df, found.copy(id = None))
            .map(row => Option(row.vector).fold((0, 0))(v => (v.size, v.numActives)))
        case _ => df.queryExecution.toRdd.map(_ => (0, 0))
      }
      // The last partition, because Spark fills the first ones last when there are few rows.
      val last = Seq(rows.getNumPartitions - 1).filter(_ >= 0)
      val sampled = if (estimate.readsFiles) last.map(_ => 0) else last
      rows.context.runJob(rows, FrameProfile.peekAt _, sampled).headOption.map(new Peek(_))
    }

  private lazy val rows: Option[Double] =
    if (exact) Some(df.count().toDouble)
    else {
      val counted = estimate.leafRows
      if (counted.isDefined && !estimate.keepsRows)
        guesses += "Filters and other steps keep every input row."
      counted.orElse(peek.filter(found => found.complete && found.rows > 0).map { found =>
        if (estimate.partitions > 1)
          guesses += s"Every partition has ${found.rows} rows, like the one sampled."
        found.rows.toDouble * estimate.partitions
      })
    }

  val matrix: Option[Operand] = layout match {
    case Left(reason) =>
      if (df.schema.exists(field => FrameLayout.isVector(field) || FrameLayout.isNumber(field)))
        guesses += s"The DataFrame holds no matrix: $reason."
      None
    case Right(_) if exact =>
      Some(FrameReader.source(df, options, RowRole.Interchangeable).preview.describe(block))
    case Right(found) =>
      val described = estimated(found)
      if (described.isEmpty)
        guesses += "The size of the matrix is unknown without a scan: pass exact=True."
      described
  }

  val bytes: Option[Double] = {
    val fromRows = rows
      .filter(_ => estimate.keepsRows || estimate.leafBytes.isEmpty)
      .map(_ * df.schema.defaultSize)
    val known = Seq(matrix.map(_.bytes), fromRows, estimate.leafBytes).flatten
    if (known.isEmpty)
      guesses += "The size of the DataFrame is unknown without a scan: pass exact=True."
    else if (matrix.isEmpty && fromRows.isEmpty)
      guesses += s"The DataFrame is as large as its inputs, ${Units.bytes(known.max)}" +
        (if (estimate.readsFiles) " on disk, which may be compressed." else ".")
    known.reduceOption(_ max _)
  }

  def assumptions: Seq[String] = guesses.toSeq

  private def estimated(found: FrameLayout): Option[Operand] = {
    def operand(height: Double, width: Long, density: Double) =
      Operand.ofShape(height.toLong, width, block, estimate.partitions, density.min(1))
    found match {
      case _: FrameLayout.Cells =>
        for ((height, width) <- options.shape; count <- rows)
          yield operand(height.toDouble, width, count.max(1) / height / width).withScatteredEntries
      case FrameLayout.Rows(_, values) if FrameLayout.isNumber(values.head) =>
        rows.filter(_ > 0).map(operand(_, values.size.toLong, 1))
      case FrameLayout.Rows(_, values) =>
        val sampled = peek.filter(_.width > 0)
        val declared = Some(values.head)
          .filter(FrameLayout.isVector)
          .flatMap(field =>
            scala.util.Try(AttributeGroup.fromStructField(field).size.toLong).toOption
          )
        for (
          width <- sampled.map(_.width).orElse(declared.filter(_ > 0)); height <- rows if height > 0
        ) yield {
          guesses += sampled.fold("The vectors are dense.")(_ =>
            "Every row is as long and as dense as those sampled."
          )
          operand(height, width, sampled.fold(1.0)(_.density))
        }
    }
  }
}

private object FrameProfile {
  private val MostRows = 100000
  private val MostValues = 10L * 1000 * 1000
  private val MostNanos = 1000L * 1000 * 1000

  final class Peek(fields: Array[Long]) {
    def rows: Long = fields(0)
    def width: Long = fields(1)
    def density: Double = fields(2).max(1).toDouble / rows / width
    def complete: Boolean = fields(3) == 1
  }

  /** @param rows the length and the stored values of each row */
  def peekAt(rows: Iterator[(Int, Int)]): Array[Long] = {
    var (count, width, stored) = (0L, 0L, 0L)
    // The clock starts with the first row, after any Python worker has started.
    lazy val deadline = System.nanoTime() + MostNanos
    while (
      rows.hasNext && count < MostRows && stored < MostValues && System.nanoTime() < deadline
    ) {
      val (length, values) = rows.next()
      count += 1
      width = width.max(length.toLong)
      stored += values
    }
    Array(count, width, stored, if (rows.hasNext) 0 else 1)
  }
}
