package mpec.session

import org.apache.spark.SparkContext

import mpec.cost.Blas
import mpec.observe.{BlasProbe, LiveCluster}

/** The BLAS that tasks call: measured on an executor, remembered, or else the driver's. */
final class ExecutorBlas(sc: SparkContext, live: LiveSettings) {
  @volatile private var measured: Option[Blas] = None

  /** Everything that could give this cluster's executors another BLAS than last time. */
  private lazy val machine: String = {
    val prefixes = Seq("spark.executorEnv.", "spark.executor.extra", "spark.kubernetes.container.")
    val relevant = live.atStart.toSeq.sorted.filter(entry => prefixes.exists(entry._1.startsWith))
    (Seq(sc.master, sc.version, BlasProbe.machine) ++ relevant).mkString("|")
  }

  private lazy val remembered: Option[Blas] =
    if (sc.isLocal) None else live.environment.probes.recall(machine, "executor")

  private def known = measured.orElse(remembered)

  /** It runs no job, and times no slow BLAS. */
  def atAGlance: Blas = known.getOrElse(live.environment.driverBlasAtAGlance)

  def timed(mayRunProbe: Boolean): Blas = {
    if (!sc.isLocal && known.isEmpty && mayRunProbe && LiveCluster.hasExecutors(sc))
      measured = Some(live.environment.probes.remember(machine, BlasProbe.onExecutor(sc)))
    known.getOrElse(live.environment.driverBlas)
  }
}
