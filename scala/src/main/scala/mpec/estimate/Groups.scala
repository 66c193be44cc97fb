package mpec.estimate

import mpec.util.Hashing

/** The distinct combinations of some columns in a flow.
  *
  * @param heaviest the share of the rows in the largest group
  * @param heaviestValue that group's key, where it was seen
  */
final case class Groups(
    names: Seq[String],
    count: Double,
    heaviest: Double,
    heaviestValue: Option[String] = None,
    isClustered: Boolean = false,
    isGuess: Boolean = false
) {
  override def toString: String = names
    .take(4)
    .map(name =>
      if (name.startsWith("_groupingexpression")) "the grouping expression" else s"`$name`"
    )
    .mkString(", ")
}

object Groups {
  private val MostHops = 4

  val One: Groups = Groups(Nil, 1, 1)

  def apply(flow: Flow, keys: Seq[Column]): Groups =
    if (keys.isEmpty) One
    else {
      val spreads = keys.map(flow.spread)
      val count =
        if (flow.unique.exists(_.subsetOf(keys.toSet))) flow.rows.max(1) else counted(flow, keys)
      val tops = keys.zip(spreads).map { case (key, spread) =>
        val seen = spread.heavy.take(1).map(top => (top._2, Option(key.show(top._1))))
        (seen :+ ((spread.nulls, Some("null"))) :+ ((1 / spread.distinct, None))).maxBy(_._1)
      }
      Groups(
        keys.map(_.name),
        count,
        tops.map(_._1).product.max(1 / count),
        Some(tops.flatMap(_._2)).filter(_.size == keys.size).map(_.mkString(", ")),
        spreads.exists(spread => spread.isClustered && spread.distinct > count / 10),
        spreads.exists(_.isGuess)
      )
    }

  /** The rows that an aggregate on `keys` leaves. */
  def flow(input: Flow, keys: Seq[Column], groups: Groups): Flow = input.copy(
    rows = groups.count,
    most = if (keys.isEmpty) 1 else input.most,
    slices = input.sources.map { source =>
      val part = input.slice(source)
      source -> part.copy(rows = input.reach(part), isGrouped = true)
    }.toMap,
    unique = Some(keys.toSet),
    isGuess = keys.nonEmpty && (groups.isGuess || input.isGuess && groups.count > input.rows / 10)
  )

  private def counted(flow: Flow, keys: Seq[Column]): Double = {
    // A foreign key beside columns of the table that it refers to is that table's key.
    val stated = keys.map(_.source).toSet
    val own =
      keys.map(key => flow.references.get(key).filter(to => stated(to.source)).getOrElse(key))
    val counts = own.distinct.groupBy(_.source).map { case (source, columns) =>
      source -> within(flow, source, columns)
    }
    def isDetermined(source: Source, depth: Int): Boolean =
      depth < MostHops && flow.references.exists { case (from, to) =>
        (to.source eq source) && (isDetermined(from.source, depth + 1) ||
          counts.get(from.source).exists(_ >= 0.9 * flow.reach(flow.slice(from.source))))
      }
    val free = counts.collect {
      case (source, count) if count > 1 && !isDetermined(source, 0) => count
    }
    val possible = free.product
    val tries = if (counts.size < 2) flow.rows else draws(flow, own)
    val reached = if (free.size < 2) possible else -possible * math.expm1(-tries / possible)
    reached.max(counts.values.max).min(tries).max(1)
  }

  /** Rows with the same foreign keys fall in one group, so they count as one draw. */
  private def draws(flow: Flow, keys: Seq[Column]): Double = {
    @scala.annotation.tailrec
    def foreign(key: Column, depth: Int): Column =
      flow.references.find(_._2.source eq key.source) match {
        case Some((from, _)) if depth < MostHops => foreign(from, depth + 1)
        case _ => key
      }
    val roots = keys.filter(_.profile.spread.distinct > 1).map(foreign(_, 0)).distinct
    if (roots.map(_.source).distinct.size != 1) flow.rows
    else within(flow, roots.head.source, roots).min(flow.rows)
  }

  private def within(flow: Flow, source: Source, columns: Seq[Column]): Double = {
    val part = flow.slice(source)
    val rows = flow.reach(part)
    val each = columns.map(flow.spread).map(one => one.distinct + (if (one.nulls > 0) 1 else 0))
    def sampled =
      combinations(columns, part).map(Draw.thinned(_, part.keptRows, rows).max(each.max))
    source
      .combinations(columns)
      .map(Draw.thinned(_, source.draw.total, rows))
      .orElse(if (columns.size == 1 || each.max >= 0.9 * rows) Some(each.max) else sampled)
      .fold(each.product)(_.min(each.product))
      .min(rows)
  }

  /** The combinations that columns of one source have in a slice of it, by its sample. */
  private[estimate] def combinations(columns: Seq[Column], part: Slice): Option[Double] =
    Some(columns.flatMap(_.profile.values).toArray)
      .filter(_.length == columns.size && part.kept.length >= 30)
      .map { values =>
        def combined(row: Int): Any = {
          var hash = 0L
          var at = 0
          while (at < values.length) {
            hash = Hashing.mix(hash, values(at)(row).##.toLong); at += 1
          }
          hash
        }
        val first = columns.head
        first.profile
          .tallied(part, columns.tail.map(_.profile), first.source.draw)(combined)
          .spread
          .distinct
      }
}
