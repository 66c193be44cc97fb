package mpec.rules

import mpec.util.Units

/** Makes the findings of several rules one piece of advice: ranked, each cause called out once,
  * and each setting with one value.
  */
object Agreement {
  private val Memory = "(?i).*(memory|overhead|maxResultSize)"

  def apply(findings: Seq[Finding]): Seq[Finding] = {
    val distinct = Finding.ranked(findings.filterNot(isRepeat(_, findings)))
    val values = agreedValues(distinct)
    val agreed = distinct.map(abiding(_, values)).filter(_.grounds.remedies.nonEmpty)
    Finding.ranked(agreed.zipWithIndex.map { case (found, at) =>
      val isMended = agreed.take(at).exists(mends(_, found)) ||
        agreed.exists(explains(_, found))
      if (isMended && found.severity == Severity.Warning) found.copy(severity = Severity.Info)
      else found
    })
  }

  def mends(leader: Finding, other: Finding): Boolean = leader.callsForAction &&
    other.grounds.remedies.exists(leader.grounds.remedies.take(1).contains)

  /** A cause that costs far less than the trouble is not all of it. */
  private def explains(cause: Finding, found: Finding) =
    cause.callsForAction && found.grounds.follows(cause.id) &&
      (cause.severity == Severity.Error || 2 * cause.grounds.seconds >= found.grounds.seconds)

  private def isRepeat(found: Finding, all: Seq[Finding]) =
    all.exists(other =>
      found.grounds.repeats(other.id) && other.severity.rank <= found.severity.rank
    )

  /** The largest memory serves all that lack it. Of any other setting, the first finding decides. */
  private def agreedValues(ranked: Seq[Finding]): Map[String, String] =
    ranked.flatMap(_.conf).groupBy(_._1).map { case (key, asked) =>
      key -> (if (key.matches(Memory)) asked.maxBy(each => Units.ofMemorySetting(each._2))._2
              else asked.head._2)
    }

  private def abiding(found: Finding, values: Map[String, String]): Finding = {
    val remedies = found.grounds.remedies
      .filter(_.conf.forall { case (key, value) => key.matches(Memory) || values(key) == value })
      .map(remedy => remedy.copy(conf = remedy.conf.map(each => each._1 -> values(each._1))))
    if (remedies == found.grounds.remedies) found
    else found.on(found.grounds.copy(remedies = remedies))
  }
}
