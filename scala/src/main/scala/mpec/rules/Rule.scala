package mpec.rules

/** One cause of trouble. List each in `mpec.rulebook.Rules`, and describe it in docs/findings.md. */
abstract class Rule[-Facts](val id: String) {
  def check(facts: Facts): Option[Finding]

  /** See `Grounds`. */
  protected def repeats: Set[String] = Set.empty
  protected def follows: Set[String] = Set.empty

  protected def when(applies: Boolean)(finding: => Finding): Option[Finding] =
    if (applies) Some(finding) else None

  protected def finding(
      severity: Severity,
      headline: String,
      why: String,
      remedies: Remedy*
  ): Finding =
    Finding(id, severity, headline, why, "", Map.empty).on(Grounds(remedies, 0, repeats, follows))
}
