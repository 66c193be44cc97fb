package mpec.rulebook.frame

import mpec.rulebook.indirect.{IndirectCall, IndirectFacts}
import mpec.rules.{Finding, Rule, Severity, Workload}
import mpec.util.Units.{bytes, number}

object PcaDriverMemory extends Rule[Workload]("pca-driver-memory") {
  def check(work: Workload): Option[Finding] = work.width.map { width =>
    val facts = IndirectFacts(IndirectCall.Pca, Some(width.toDouble), work.cluster)
    val fits = facts.shortfalls.isEmpty
    finding(
      if (fits) Severity.Info else Severity.Warning,
      s"MLlib's PCA of these ${number(width.toDouble).stripSuffix(".0")} columns needs ${bytes(facts.driverNeed.get)} on the driver",
      if (fits) s"it has ${bytes(work.cluster.driverHeapBytes)}, which is enough"
      else facts.shortfalls.mkString("; "),
      if (fits) "none needed" else facts.remedies
    )
  }
}
