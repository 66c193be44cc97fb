package mpec.similar

import mpec.convert.KeyedRow

/** Some rows, in a few flat arrays.
  *
  * @param keys a hash of each row
  * @param ids as Spark holds them internally
  * @param starts where each row begins in `values`, and where the last ends
  * @param indices the column of each value; null for dense rows
  */
private[similar] final class Pack(
    val keys: Array[Long],
    val ids: Array[Any],
    val starts: Array[Int],
    val indices: Array[Int],
    val values: Array[Double]
) {
  def rows: Int = ids.length

  lazy val squaredNorms: Array[Double] = Array.tabulate(rows) { row =>
    var (at, sum) = (starts(row), 0.0)
    while (at < starts(row + 1)) {
      sum += values(at) * values(at)
      at += 1
    }
    sum
  }
}

private[similar] object Pack {
  def apply(rows: Seq[KeyedRow], dense: Boolean): Pack = {
    val sparse = if (dense) Nil else rows.map(_.vector.toSparse)
    val values = if (dense) rows.map(_.vector.toArray) else sparse.map(_.values)
    val indices = if (dense) null else Array.concat(sparse.map(_.indices): _*)
    new Pack(
      rows.map(_.key).toArray,
      rows.map(_.label).toArray,
      values.scanLeft(0)(_ + _.length).toArray,
      indices,
      Array.concat(values: _*)
    )
  }
}
