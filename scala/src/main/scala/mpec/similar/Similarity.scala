package mpec.similar

import java.util.Locale

import scala.collection.mutable

import org.apache.spark.HashPartitioner
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.CatalystTypeConverters
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.types.{DataType, DoubleType, LongType}
import org.apache.spark.sql.{DataFrame, Row}

import mpec.MpecException
import mpec.convert.{FrameOptions, FrameWriter, KeyedRow, RecordFormat}
import mpec.cost.{Cluster, Kept, Problem, SimilarCost}
import mpec.util.Hashing

/** The best scores between the rows of two DataFrames. The whole product never exists. */
object Similarity {
  type Input = (DataFrame, FrameOptions)

  def apply(
      first: Input,
      second: Option[Input],
      metric: String,
      kept: Kept,
      cluster: Cluster
  ): DataFrame = {
    val isCosine = metric.toLowerCase(Locale.ROOT) match {
      case "cosine" => true
      case "dot" => false
      case _ => throw new MpecException(s"the metric is '$metric', but must be cosine or dot")
    }
    val left =
      new Side(first._1, first._2, if (second.isEmpty) "the DataFrame" else "the left DataFrame")
    val right = second.fold(left) { case (df, options) =>
      new Side(df, options, "the right DataFrame")
    }
    val columns = Seq("left_id" -> left.idType, "right_id" -> right.idType, "score" -> DoubleType)
    if (left.count == 0 || right.count == 0)
      FrameWriter.frame(left.rows.context.emptyRDD[Row], columns: _*)
    else if (left.width != right.width)
      throw new MpecException(
        s"the left vectors have ${left.width} values, but the right have ${right.width}"
      )
    else {
      val layout = SimilarCost.Layout(Problem(left.operand, right.operand.transpose), kept, cluster)
      val task = Task(
        isCosine,
        second.isEmpty,
        kept,
        left.idType,
        right.idType,
        layout.leftPackRows,
        layout.rightPackRows,
        layout.isDense
      )
      val held = dealt(left, layout.rightPackRows, layout.leftParts)
      val streamed = dealt(right, layout.rightPackRows, layout.rightParts)
      val scored = FrameWriter.frame(
        held.glom().cartesian(streamed).mapPartitions(task.run),
        columns :+ ("row" -> LongType): _*
      )
      val merged = kept.topK.filter(_ => layout.rightParts > 1).fold(scored) { most =>
        val rank =
          "row_number() over (partition by left_id, `row` order by score desc, right_id) place"
        scored.selectExpr("*", rank).where(s"place <= $most")
      }
      merged.selectExpr(columns.map(_._1): _*)
    }
  }

  /** A row goes where its hash says, so that the order in which it arrives changes nothing. */
  private def dealt(side: Side, rowsAtOnce: Int, parts: Int): RDD[Array[Byte]] = {
    val addressed = side.rows.mapPartitions(_.grouped(rowsAtOnce).flatMap { rows =>
      rows.groupBy(row => Hashing.bucket(row.key, parts)).iterator.flatMap { case (part, own) =>
        RecordFormat.Rows.encode(own.iterator).map(part -> _)
      }
    })
    addressed.partitionBy(new HashPartitioner(parts)).values
  }
}

/** Holds one partition's left packs, while the right ones stream past. */
private final case class Task(
    isCosine: Boolean,
    skipsOwnId: Boolean,
    kept: Kept,
    leftType: DataType,
    rightType: DataType,
    leftPackRows: Int,
    rightPackRows: Int,
    isDense: Boolean
) {

  def run(pairs: Iterator[(Array[Array[Byte]], Array[Byte])]): Iterator[Row] = if (!pairs.hasNext)
    Iterator.empty
  else {
    val arriving = pairs.buffered
    val metric = Metric(isCosine, skipsOwnId, TypeUtils.getInterpretedOrdering(rightType))
    def newBest() = new Best(
      kept.topK.getOrElse(Int.MaxValue),
      kept.threshold.getOrElse(Double.NegativeInfinity),
      metric.order
    )
    val held = distinctlyKeyed(arriving.head._1.iterator.flatMap(RecordFormat.Rows.decode))
      .grouped(leftPackRows)
      .map(rows => new Held(Pack(rows, isDense), Array.fill(rows.size)(newBest())))
      .toVector
    lazy val scratch = new Array[Float](leftPackRows * rightPackRows)
    val scorers =
      arriving.flatMap(pair => RecordFormat.Rows.decode(pair._2)).grouped(rightPackRows).map {
        rows =>
          if (isDense) new DenseScorer(Pack(rows, isDense), metric, scratch)
          else new SparseScorer(Pack(rows.sortBy(_.label)(metric.order), isDense), metric)
      }

    val (leftId, rightId) = (
      CatalystTypeConverters.createToScalaConverter(leftType),
      CatalystTypeConverters.createToScalaConverter(rightType)
    )
    def drain(left: Held) = Iterator.range(0, left.pack.rows).flatMap { row =>
      lazy val own = leftId(left.pack.ids(row))
      left.best(row).drain().map { case (id, score) =>
        Row(own, rightId(id), score, left.pack.keys(row))
      }
    }
    // With only a threshold, nothing need wait for the next tile.
    if (kept.topK.isEmpty)
      scorers.flatMap(scorer => held.iterator.flatMap { left => scorer.offer(left); drain(left) })
    else {
      scorers.foreach(scorer => held.foreach(scorer.offer))
      held.iterator.flatMap(drain)
    }
  }

  /** Equal rows each count. Which of them gets which key makes no difference. */
  private def distinctlyKeyed(rows: Iterator[KeyedRow]): Iterator[KeyedRow] = {
    val copies = mutable.LongMap.empty[Long]
    rows.map { row =>
      val earlier = copies.getOrElse(row.key, 0L)
      copies(row.key) = earlier + 1
      row.copy(key = row.key + earlier)
    }
  }
}
