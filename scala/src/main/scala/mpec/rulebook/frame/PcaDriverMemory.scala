package mpec.rulebook.frame

import mpec.rulebook.indirect.{IndirectCall, IndirectFacts}
import mpec.rules.{Finding, Remedy, Rule, Severity, Workload}
import mpec.util.Units.{bytes, number}

object PcaDriverMemory extends Rule[Workload]("pca-driver-memory") {
  def check(work: Workload): Option[Finding] = work.width.flatMap { width =>
    val facts = IndirectFacts(IndirectCall.Pca, Some(width.toDouble), work.cluster, work.language)
    when(facts.shortfalls.nonEmpty) {
      finding(
        Severity.Warning,
        s"MLlib's PCA of these ${number(width.toDouble).stripSuffix(".0")} columns needs ${bytes(facts.driverNeed.get)} on the driver",
        facts.shortfalls.mkString("; "),
        Remedy(IndirectCall.Pca.replacement(work.language))
      )
    }
  }
}
