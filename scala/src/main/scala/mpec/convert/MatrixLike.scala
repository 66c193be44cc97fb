package mpec.convert

import scala.language.implicitConversions

import org.apache.spark.SparkContext
import org.apache.spark.mllib.linalg.Matrix
import org.apache.spark.mllib.linalg.distributed.{BlockMatrix, CoordinateMatrix, IndexedRowMatrix}
import org.apache.spark.mpecshim.Internals
import org.apache.spark.sql.DataFrame

/** Anything that `Mpec` takes for a matrix. The usual types convert implicitly. */
sealed trait MatrixLike

object MatrixLike {
  final case class Blocks(matrix: BlockMatrix) extends MatrixLike

  /** @param identity what two operands share when they are the same matrix */
  final class Unblocked(val identity: AnyRef, val read: (SparkContext, RowRole) => MatrixSource)
      extends MatrixLike

  def frame(df: DataFrame, options: FrameOptions): MatrixLike =
    new Unblocked((df, options), (_, role) => FrameReader.source(df, options, role))

  implicit def fromBlocks(matrix: BlockMatrix): MatrixLike = Blocks(matrix)

  implicit def fromFrame(df: DataFrame): MatrixLike = frame(df, FrameOptions())

  implicit def fromLocal(matrix: Matrix): MatrixLike =
    new Unblocked(new Object, (sc, _) => LocalSource(sc, matrix))

  implicit def fromRows(matrix: IndexedRowMatrix): MatrixLike = new Unblocked(
    matrix,
    (_, _) =>
      RowSource(
        matrix.rows.map(row => KeyedRow(row.index, row.vector)),
        "the IndexedRowMatrix",
        numbered = true,
        Repeatability.of(matrix.rows),
        Internals.declaredSize(matrix, "nRows").getOrElse(0L)
      )
  )

  implicit def fromEntries(matrix: CoordinateMatrix): MatrixLike = new Unblocked(
    matrix,
    (_, _) =>
      EntrySource.Checked(
        matrix.entries,
        "the CoordinateMatrix",
        (Internals.declaredSize(matrix, "nRows"), Internals.declaredSize(matrix, "nCols")),
        repeats = false
      )
  )
}
