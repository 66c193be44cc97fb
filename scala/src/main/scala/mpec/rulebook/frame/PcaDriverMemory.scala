package mpec.rulebook.frame

import mpec.rulebook.indirect.{IndirectCall, IndirectFacts}
import mpec.rules.{Finding, Remedy, Rule, Severity, Workload}
import mpec.util.Units.whole

object PcaDriverMemory extends Rule[Workload]("pca-driver-memory") {
  def check(work: Workload): Option[Finding] = work.width.flatMap { width =>
    val facts = IndirectFacts(
      IndirectCall.Pca,
      Some(width.toDouble),
      work.cluster,
      work.language,
      work.isSparse
    )
    when(facts.shortfalls.nonEmpty) {
      finding(
        Severity.Warning,
        s"MLlib's PCA of these ${whole(width.toDouble)} columns would fail",
        facts.shortfalls.mkString("; "),
        Remedy(
          IndirectCall.Pca.replacement(work.language),
          note = s"and ${work.language.pick("mpec", "Mpec")}.project to apply components"
        )
      )
    }
  }
}
