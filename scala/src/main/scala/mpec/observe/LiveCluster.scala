package mpec.observe

import org.apache.spark.SparkContext
import org.apache.spark.mpecshim.Internals

import mpec.conf.Tunable
import mpec.cost.{Blas, Cluster}
import mpec.rules.Metrics

/** Describes the cluster of a running application. */
object LiveCluster {
  private val LocalCluster = """local-cluster\[\s*(\d+)\s*,\s*(\d+)\s*,.*""".r
  private val LocalThreads = """local\[\s*(\d+).*""".r

  def apply(sc: SparkContext, blas: Blas): Cluster = {
    val conf = sc.getConf
    def number(key: String) = conf.getOption(key).map(_.trim.toInt)
    val joined = Internals.executors(sc).filter(_.id != "driver").map(_.totalCores).filter(_ > 0)
    val (requested, statedCores) = sc.master match {
      case "local" => (Some(1), Some(1))
      case LocalThreads(threads) => (Some(1), Some(threads.toInt))
      case _ if sc.isLocal => (Some(1), Some(Runtime.getRuntime.availableProcessors))
      case LocalCluster(workers, cores) =>
        (Some(workers.toInt), number(Tunable.Cores).orElse(Some(cores.toInt)))
      case _ => (number(Tunable.Instances), number(Tunable.Cores))
    }
    val cores = joined.reduceOption(_ min _).orElse(statedCores).getOrElse(1)
    val driverHeap = Runtime.getRuntime.maxMemory.toDouble
    val maxResult = conf.getSizeAsBytes("spark.driver.maxResultSize", "1g").toDouble
    val usesKryo = conf.get("spark.serializer", "").contains("Kryo")
    Cluster(
      executors = joined.size.max(requested.getOrElse(1)).max(1),
      cores = (cores / conf.getDouble("spark.task.cpus", 1)).toInt.max(1),
      heapBytes = if (sc.isLocal) driverHeap else Internals.executorHeapBytes(sc).toDouble,
      driverHeapBytes = driverHeap,
      blas = blas,
      local = sc.isLocal,
      maxResultBytes = if (maxResult > 0) maxResult else Double.PositiveInfinity,
      kryoBufferBytes = Some(conf.getSizeAsMb("spark.kryoserializer.buffer.max", "64m") * 1048576.0)
        .filter(_ => usesKryo),
      memoryFraction = conf.getDouble("spark.memory.fraction", 0.6)
    )
  }

  def assumptions(sc: SparkContext): Seq[String] =
    if (!hasExecutors(sc))
      Seq("No executor has joined yet: their number and size are from the settings.")
    else if (!sc.isLocal && sc.getConf.getBoolean("spark.dynamicAllocation.enabled", false))
      Seq("Dynamic allocation adds no executor to those that are there now.")
    else Nil

  def hasExecutors(sc: SparkContext): Boolean =
    sc.isLocal || Internals.executors(sc).exists(_.id != "driver")

  /** The totals that the REST API serves, read from the listener's store behind it. */
  def metrics(sc: SparkContext): Metrics = {
    val executors =
      Internals.executors(sc).filter(executor => sc.isLocal || executor.id != "driver")
    val peaks = executors.flatMap(_.peakMemoryMetrics).map(_.getMetricValue("JVMHeapMemory"))
    Metrics(
      executors.map(_.totalDuration).sum.toDouble,
      executors.map(_.totalGCTime).sum.toDouble,
      Internals.spilledBytes(sc).toDouble,
      peaks.foldLeft(0L)(_ max _).toDouble
    )
  }
}
