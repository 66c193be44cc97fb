package mpec.rules

import mpec.conf.Tunable
import mpec.cost.{Cluster, Heap}
import mpec.util.Units
import mpec.util.Units.{MiB, count}

/** Totals of the running application so far. */
final case class Metrics(runMs: Double, gcMs: Double, spilledBytes: Double, peakHeapBytes: Double)

/** How an application has used its executors' memory. */
trait Usage {
  def metrics: Metrics
  def cluster: Cluster

  def largerHeap: Option[Double] =
    Heap.ladder.find(_ >= 1.5 * cluster.heapBytes).filter(_ <= cluster.largestHeapBytes)
}

/** A DataFrame about to run.
  *
  * @param bytes the size of its inputs in memory, where it can be estimated
  * @param partitions the tasks of its last stage
  * @param shuffles whether `spark.sql.shuffle.partitions` decides that count
  * @param adaptive whether Spark merges small shuffle partitions by itself
  * @param width the columns of the matrix that it holds
  */
final case class Workload(
    bytes: Option[Double],
    partitions: Int,
    shuffles: Boolean,
    adaptive: Boolean,
    metrics: Metrics,
    cluster: Cluster,
    width: Option[Long] = None,
    crossesVectors: Boolean = false
) extends Usage {

  /** Whole waves of tasks, each small enough for its share of the heap. */
  def idealPartitions: Long = {
    val waves = math.ceil(bytes.getOrElse(0.0) / Workload.taskBytes(cluster) / cluster.slots).max(1)
    (waves * cluster.slots).toLong
  }

  def repartitionFix(partitions: Long): String =
    if (shuffles) s"--conf ${Tunable.ShufflePartitions}=$partitions"
    else s"df.repartition($partitions)"

  def repartitionConf(partitions: Long): Map[String, String] =
    Map((if (shuffles) Tunable.ShufflePartitions else Tunable.Parallelism) -> partitions.toString)

  override def toString: String =
    s"DataFrame of ${bytes.fold("unknown size")(size => s"about ${Units.bytes(size)}")} in " +
      s"${count(partitions.toDouble, "partition")}, on ${count(cluster.slots.toDouble, "core")} " +
      s"with ${Units.bytes(cluster.heapBytes)} an executor"
}

object Workload {

  /** The most that a task can work on without spilling. */
  def taskBytes(cluster: Cluster): Double =
    (cluster.managedBytes / cluster.cores / 2).min(256 * MiB).max(MiB)
}
