package mpec.rulebook.run

import mpec.conf.Tunable
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{bytes, count}

object ExecutorsNotGranted extends Rule[RunFacts]("executors-not-granted") {

  /** Executors take a while to join. */
  private val SettledSeconds = 60

  def check(facts: RunFacts): Option[Finding] = {
    import facts.{conf, cores, executors, run}
    val requested = conf
      .number(Tunable.MaxCores)
      .filter(_ => conf.isStandalone)
      .map(_ / cores)
      .orElse(conf.number(Tunable.Instances))
    val isSettled =
      !conf.isLocal && !conf.isDynamic && executors > 0 && (run.ended || run.seconds > SettledSeconds)
    requested.filter(isSettled && _ > executors).map { wanted =>
      val hosts = run.peakExecutors.map(_.host).distinct.size.toDouble
      finding(
        Severity.Warning,
        "fewer executors were granted than requested",
        s"$executors of $wanted, on ${count(hosts, "host")}; each needs ${count(cores.toDouble, "core")} " +
          s"and ${bytes(conf.heapBytes + conf.overheadBytes)} with its overhead",
        s"smaller executors, which `mpec tune --nodes` packs onto the nodes; or ${Finding.flags(conf.forExecutors(executors, cores))}"
      )
    }
  }
}
