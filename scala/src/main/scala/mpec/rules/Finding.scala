package mpec.rules

import mpec.messages.FindingFields

sealed abstract class Severity(val name: String, val rank: Int) extends Serializable

object Severity {
  case object Error extends Severity("error", 0)
  case object Warning extends Severity("warning", 1)
  case object Info extends Severity("info", 2)

  val all: Seq[Severity] = Seq(Error, Warning, Info)

  /** Less than this is not worth a change to a program. */
  private[mpec] val SecondsThatMatter = 2.0

  private[mpec] def ofWaste(seconds: Double): Severity =
    if (seconds >= SecondsThatMatter) Warning else Info
}

/** What will happen, why, and the change to make. `conf` has the settings that `fix` names. */
final case class Finding(
    id: String,
    severity: Severity,
    headline: String,
    why: String,
    fix: String,
    conf: Map[String, String]
) {
  // No parameter, since the released constructor and `copy` must stay as they are.
  private var known = Grounds(Seq(Remedy(fix)))

  private[mpec] def grounds: Grounds = known

  /** The fix as code in the caller's language, where it has such a form. */
  def code: Option[String] = known.remedies.headOption.flatMap(_.code)

  /** About how much time it costs, where that is known. */
  def wastedSeconds: Option[Double] =
    Some(known.seconds).filter(time => time > 0 && !time.isInfinite)

  def copy(
      id: String = id,
      severity: Severity = severity,
      headline: String = headline,
      why: String = why,
      fix: String = fix,
      conf: Map[String, String] = conf
  ): Finding = {
    val copied = Finding(id, severity, headline, why, fix, conf)
    if (fix == this.fix) copied.known = known
    copied
  }

  private[mpec] def on(grounds: Grounds): Finding = {
    val remedies = grounds.remedies.filterNot(_.isEmpty)
    val made = copy(fix = remedies.mkString("; or "), conf = remedies.reverse.flatMap(_.conf).toMap)
    made.known = grounds.copy(remedies = remedies)
    made
  }

  private[mpec] def costing(seconds: Double): Finding =
    on(known.copy(seconds = if (seconds.isNaN) 0 else seconds))

  private[mpec] def callsForAction: Boolean = severity != Severity.Info

  def message: String = s"$headline: $why"

  override def toString: String = s"$headline ($id)\n  why: $why\n  fix: $fix"

  def toJson: java.util.Map[String, Any] = toMessage.toJson
  def toJsonWithConf: java.util.Map[String, Any] = toJson

  private[mpec] def toMessage =
    FindingFields(id, severity.name, message, fix, conf.toSeq.sorted, code, wastedSeconds)
}

/** What a rule knows of its finding, beside the words.
  *
  * @param remedies the best first, and a free one before one that costs money
  * @param seconds what the trouble costs; infinite where something fails
  * @param repeats the ids of findings that say all that this one says
  * @param follows the ids of findings whose fix makes this one's needless
  */
private[mpec] final case class Grounds(
    remedies: Seq[Remedy],
    seconds: Double = 0,
    repeats: Set[String] = Set.empty,
    follows: Set[String] = Set.empty
)

object Finding {

  /** The most severe first, and of those the most costly. */
  def ranked(findings: Seq[Finding]): Seq[Finding] =
    findings.sortWith { (one, other) =>
      if (one.severity == other.severity) one.grounds.seconds > other.grounds.seconds
      else one.severity.rank < other.severity.rank
    }

  /** The settings that ranked findings ask for. Where they disagree, the first one wins. */
  def settings(findings: Seq[Finding]): Map[String, String] = findings.reverse.flatMap(_.conf).toMap

  /** The one spelling of a setting, as `spark-submit` takes it from a shell. */
  def flags(conf: Map[String, String]): String =
    conf.toSeq.sorted.map { case (key, value) => s"--conf ${quoted(s"$key=$value")}" }.mkString(" ")

  private def quoted(word: String) =
    if (word.matches("[\\w.,:/=+@%-]+")) word else "'" + word.replace("'", "'\\''") + "'"
}
