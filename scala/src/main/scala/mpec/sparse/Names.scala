package mpec.sparse

import java.io.{ByteArrayInputStream, ByteArrayOutputStream, ObjectInputStream, ObjectOutputStream}

import scala.collection.mutable

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.types.DataType

import mpec.MpecException
import mpec.blocks.BlockShuffle

/** The ids behind some codes. They go to the strips of their codes, so no result needs a join.
  *
  * @param named each code with its id as Spark holds it, any number of times
  */
private[mpec] final class Names(named: RDD[(Long, Any)], val dataType: DataType) {

  /** One table for each strip. */
  def byStrip(parts: Int): RDD[mutable.LongMap[Any]] = {
    val kind = dataType
    val batches = named.mapPartitions { arriving =>
      Iterator.continually(arriving).takeWhile(_.hasNext).flatMap { _ =>
        val table = new Names.Table(kind)
        while (table.ids.size < Names.BatchIds && arriving.hasNext) table.add(arriving.next())
        table.ids.toVector.groupBy(each => Strips.of(each._1, parts)).iterator.map {
          case (part, own) => part -> Names.encode(own)
        }
      }
    }
    BlockShuffle.forAnyHost(batches, parts).mapPartitions { arriving =>
      val table = new Names.Table(kind)
      arriving.flatMap(Names.decode).foreach(table.add)
      Iterator(table.ids)
    }
  }
}

private object Names {
  val BatchIds: Int = 1 << 17

  final class Table(kind: DataType) {
    private val order = TypeUtils.getInterpretedOrdering(kind)
    val ids: mutable.LongMap[Any] = mutable.LongMap.empty

    def add(named: (Long, Any)): Unit =
      if (!order.equiv(ids.getOrElseUpdate(named._1, named._2), named._2))
        throw new MpecException(
          s"the ids ${ids(named._1)} and ${named._2} have one hash: number the ids first"
        )
  }

  def encode(named: Seq[(Long, Any)]): Array[Byte] = {
    val bytes = new ByteArrayOutputStream
    val out = new ObjectOutputStream(bytes)
    out.writeObject(named.map(_._1).toArray)
    out.writeObject(named.map(_._2).toArray[Any])
    out.close()
    bytes.toByteArray
  }

  def decode(batch: Array[Byte]): Iterator[(Long, Any)] = {
    val in = new ObjectInputStream(new ByteArrayInputStream(batch))
    val codes = in.readObject().asInstanceOf[Array[Long]]
    codes.iterator.zip(in.readObject().asInstanceOf[Array[Any]].iterator)
  }
}
