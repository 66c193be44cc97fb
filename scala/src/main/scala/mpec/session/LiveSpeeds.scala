package mpec.session

import org.apache.spark.SparkContext

import mpec.conf.{MpecConf, Tunable}
import mpec.cost.{Blas, Cluster, Pace}
import mpec.kernel.Libraries
import mpec.model.Warmth
import mpec.multiply.Probing
import mpec.observe._

/** The cluster with its speeds: probed, remembered, seen in its tasks, or else the driver's. */
final class LiveSpeeds(sc: SparkContext, live: LiveSettings) {
  private val gauge = new TaskGauge(sc)
  @volatile private var measured: Option[ExecutorSpeeds] = None
  @volatile private var probedPaces: Option[Pace.Readings] = None
  @volatile private var networkMbps: Option[Double] = None
  @volatile private var linkProbesLeft = 3

  private def probes = live.environment.probes

  private def stated(prefixes: String*) =
    live.atStart.toSeq.sorted.filter(entry => prefixes.exists(entry._1.startsWith))

  /** Everything that could give this cluster's executors another BLAS than last time. */
  private lazy val machine: String = {
    val relevant =
      stated("spark.executorEnv.", "spark.executor.extra", "spark.kubernetes.container.")
    val lent = Some("lent").filter(_ => Libraries.ofMllib.name == Blas.Bundled)
    (Seq(sc.master, sc.version, BlasProbe.machine) ++ relevant ++ lent).mkString("|")
  }

  private def kernelKey =
    (Seq(machine, "kernel") ++ Seq(MpecConf.Kernel.key, "spark.task.cpus").map(live.atStart.get))
      .mkString("|")

  private lazy val pacesKey = {
    val shuffling = stated(
      "spark.serializer",
      "spark.kryo.",
      "spark.io.",
      "spark.shuffle.compress",
      "spark.local.dir"
    )
    val place =
      if (sc.isLocal) Seq(sc.version, BlasProbe.machine, Jvm.collector)
      else Seq(machine, live.atStart.get(Tunable.Cores))
    (place ++ shuffling).mkString("|")
  }

  private def recall(key: String) = if (sc.isLocal) None else probes.recall(key, "executor")

  private lazy val remembered = (recall(machine), recall(kernelKey))
  private lazy val rememberedPaces = probes.recallPaces(pacesKey)
  private lazy val seenBefore =
    probes.recallPaces(s"$pacesKey|seen").fold(Map.empty: Pace.Readings)(_._1)

  private def blas = measured.map(_.blas).orElse(remembered._1)
  private def kernel = measured.map(_.kernel).orElse(remembered._2)
  private def paces = probedPaces.orElse(rememberedPaces.map(_._1))

  def timed(probing: Probing): Cluster = {
    if (probing != Probing.Never && LiveCluster.hasExecutors(sc))
      probe(probing == Probing.All && paces.isEmpty)
    val cluster = LiveCluster(sc, blas.getOrElse(live.environment.driverBlas))
    val seen = gauge.reading
    val known = paces.getOrElse(seenBefore + (Pace.Processor -> CpuProbe.seconds))
    cluster.withSpeeds(
      cluster.speeds.copy(
        kernel = Some(kernel.getOrElse(live.environment.driverKernel)),
        networkMbps = networkMbps.orElse(seen.taskMbps.map(_ * cluster.cores)),
        paces = known ++ seen.paces,
        threadsPerCore = slotsPer(cluster)(_.cores)
      )
    )
  }

  /** How many tasks take turns on one hardware thread, when all slots are busy. */
  def oversubscription(cluster: Cluster): Double = slotsPer(cluster)(_.threads)

  def warmth(ownRuns: Int): Warmth = {
    val (seen, hasRunBlas) = (gauge.reading, sc.isLocal && live.environment.hasTimedBlas)
    Warmth(seen.mllibRuns, ownRuns, hasRunBlas, seen.paces.contains(Pace.Launch))
  }

  /** For the next application's listener, which may advise before it has seen a task. */
  def save(): Unit =
    for (writing <- gauge.reading.paces.get(Pace.Writing) if paces.isEmpty)
      probes.rememberPaces(s"$pacesKey|seen", Map(Pace.Writing -> writing))

  private def slotsPer(cluster: Cluster)(count: Processors => Double): Double = {
    val (executors, isHere) = LiveCluster.busiestHost(sc)
    val processors = measured
      .map(_.processors)
      .orElse(rememberedPaces.flatMap(_._2))
      .orElse(Some(Jvm.processors).filter(_ => isHere))
    processors.fold(1.0)(found => (executors * cluster.cores / count(found)).max(1))
  }

  private def probe(needsPaces: Boolean): Unit =
    if (!sc.isLocal) {
      if (blas.isEmpty || kernel.isEmpty || needsPaces) {
        val found = ExecutorProbe(sc, needsPaces)
        probes.remember(machine, found.blas)
        probes.remember(kernelKey, found.kernel)
        measured = Some(found)
        found.paces.foreach(keep(_, Some(found.processors)))
      }
      probeLink()
    } else if (needsPaces) {
      // First, so that the compiler has nothing else to do.
      live.environment.driverBlas
      keep(PaceProbe.here(), None)
    }

  private def keep(found: PaceProbe.Found, processors: Option[Processors]): Unit = {
    probedPaces = Some(found.paces)
    if (found.isSteady) probes.rememberPaces(pacesKey, found.paces, processors)
  }

  /** A link is not remembered: the next application's executors may be on other hosts. */
  private def probeLink(): Unit =
    if (networkMbps.isEmpty && linkProbesLeft > 0 && LinkProbe.hasLink(sc, loopback = false)) {
      linkProbesLeft -= 1
      networkMbps = LinkProbe.bytesPerSecond(sc, loopback = false).map(_ * 8e-6)
    }
}
