package mpec.rules

import mpec.cost.{Cluster, Heap}
import mpec.util.Language
import mpec.util.Units.MiB

/** Totals of the running application so far. */
final case class Metrics(runMs: Double, gcMs: Double, spilledBytes: Double, peakHeapBytes: Double)

/** How an application has used its executors' memory. */
trait Usage {
  def metrics: Metrics
  def cluster: Cluster
  def knowsHeap: Boolean = true

  /** The stage that is shortest of memory, where that is known. */
  def crampedStage: Option[String] = None

  def largerHeap: Option[Double] =
    Heap.ladder.find(_ >= 1.5 * cluster.heapBytes).filter(_ <= cluster.largestHeapBytes)
}

/** What the rules read of a DataFrame, beside the forecast of its query.
  *
  * @param width the columns of the matrix that it holds
  */
final case class Workload(
    metrics: Metrics,
    cluster: Cluster,
    width: Option[Long] = None,
    crossesVectors: Boolean = false,
    language: Language = Language.Python,
    isSparse: Boolean = false
) extends Usage

object Workload {

  /** The most that a task can work on without spilling. */
  def taskBytes(cluster: Cluster): Double =
    (cluster.managedBytes / cluster.cores / 2).min(256 * MiB).max(MiB)
}
