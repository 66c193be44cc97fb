package mpec.cost

import mpec.util.Units.MiB

/** What Spark adds to an executor's heap when it asks for a container, unless told otherwise. */
object Container {
  private val HeapPerOverhead = 10.0
  private val LeastOverheadBytes = 384 * MiB

  def overheadBytes(heapBytes: Double): Double =
    (heapBytes / HeapPerOverhead).max(LeastOverheadBytes)

  def largestHeapBytes(containerBytes: Double): Double =
    (containerBytes / (1 + 1 / HeapPerOverhead)).min(containerBytes - LeastOverheadBytes)
}
