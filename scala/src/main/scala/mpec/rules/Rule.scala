package mpec.rules

/** One cause of trouble. List each in `mpec.rulebook.Rules`, and describe it in docs/findings.md. */
abstract class Rule[-Facts](val id: String) {
  def check(facts: Facts): Option[Finding]

  protected def when(applies: Boolean)(finding: => Finding): Option[Finding] =
    if (applies) Some(finding) else None

  protected def finding(
      severity: Severity,
      headline: String,
      why: String,
      fix: String,
      conf: Map[String, String] = Map.empty
  ): Finding = Finding(id, severity, headline, why, fix, conf)
}
