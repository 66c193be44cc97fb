package mpec.run

import scala.util.Try

import org.apache.spark.network.util.{ByteUnit, JavaUtils}

import mpec.conf.Tunable._
import mpec.conf.{MpecConf, Tunable}
import mpec.cost.Container
import mpec.util.Units.GiB

/** The settings that bear on a run's size. No other is ever kept, so no secret is. */
final class RunConf private (val values: Map[String, String]) {
  def master: String = values.getOrElse("spark.master", "")
  def isLocal: Boolean = master == "local" || master.startsWith("local[")
  def isStandalone: Boolean = master.startsWith("spark:") || master.startsWith("local-cluster")
  def isDynamic: Boolean =
    values.get("spark.dynamicAllocation.enabled").exists(_.equalsIgnoreCase("true"))

  def number(key: String): Option[Int] = values.get(key).filter(_.matches("\\d{1,9}")).map(_.toInt)

  /** As Spark reads it: a bare number is mebibytes, but for off-heap memory. */
  def bytes(key: String): Option[Double] = values.get(key).flatMap { text =>
    val bare = if (key.endsWith("offHeap.size")) ByteUnit.BYTE else ByteUnit.MiB
    Try(bare.toBytes(JavaUtils.byteStringAs(text, bare)).toDouble).toOption
  }

  def taskCpus: Int = number("spark.task.cpus").getOrElse(1).max(1)
  def heapBytes: Double = bytes(if (isLocal) DriverMemory else ExecutorMemory).getOrElse(GiB)
  def overheadBytes: Double = bytes(Overhead).getOrElse(Container.overheadBytes(heapBytes))
  def shufflePartitions: Int = number(ShufflePartitions).getOrElse(DefaultShufflePartitions)

  /** The settings that ask for `count` executors. A standalone master counts cores instead. */
  def forExecutors(count: Int, cores: Int): Map[String, String] =
    if (isLocal) Map.empty
    else if (isDynamic) Map("spark.dynamicAllocation.maxExecutors" -> count.toString)
    else if (isStandalone) Map(MaxCores -> (count * cores).toString)
    else Map(Instances -> count.toString)
}

object RunConf {
  private val Kept = Tunable.All.toSet ++ Seq(
    "spark.master",
    "spark.task.cpus",
    "spark.dynamicAllocation.enabled",
    "spark.executor.pyspark.memory",
    "spark.memory.offHeap.size",
    MpecConf.App.key,
    MpecConf.Tuned.key,
    MpecConf.Nodes.key
  )

  def of(conf: Iterable[(String, String)]): RunConf = new RunConf(
    conf.collect {
      // A URL may carry a password, before the host or after the path.
      case ("spark.master", url) =>
        "spark.master" -> url.replaceAll("//[^/]*@", "//").takeWhile(!"?;".contains(_))
      case (key, value) if Kept(key) => key -> value.trim.take(200)
    }.toMap
  )
}
