package mpec.rules

/** One way to mend a finding: a change in words, settings, or both.
  *
  * @param code the change, ready to paste; only where it leaves the result as it is
  * @param note what it would cost, or when it applies
  */
final case class Remedy(
    change: String,
    conf: Map[String, String] = Map.empty,
    code: Option[String] = None,
    note: String = ""
) {
  def isEmpty: Boolean = change.isEmpty && conf.isEmpty

  override def toString: String = spelt(Finding.flags(conf))

  /** For a verdict, which has no room for many settings. */
  def brief: String =
    if (conf.size > 2) spelt(s"the ${conf.size} settings of its fix") else toString

  private def spelt(settings: String) =
    Seq(change, settings).filter(_.nonEmpty).mkString(" with ") + (if (note.isEmpty) ""
                                                                   else s", $note")
}

object Remedy {

  /** No remedy at all, where there are no settings. */
  def set(conf: Map[String, String], note: String = ""): Remedy = Remedy("", conf, note = note)
}
