package mpec.cost

import mpec.MpecException
import mpec.conf.Tunable
import mpec.util.Units
import mpec.util.Units.{GiB, MiB}

/** The machines that a multiply runs on, and the Spark settings that limit it.
  *
  * @param cores task slots in one executor
  * @param blas the library that MLlib calls
  * @param local whether the driver and the only executor are one JVM
  * @param otherCachedBytes memory that other cached data takes in one executor
  * @param nodeBytes the memory of the smallest node, where it is known
  */
final case class Cluster(
    executors: Int,
    cores: Int,
    heapBytes: Double,
    driverHeapBytes: Double,
    blas: Blas,
    local: Boolean = false,
    maxResultBytes: Double = GiB,
    kryoBufferBytes: Option[Double] = None,
    memoryFraction: Double = 0.6,
    otherCachedBytes: Double = 0,
    nodeBytes: Option[Double] = None
) {
  if (executors < 1 || cores < 1)
    throw new MpecException("a cluster needs at least one executor and one core")

  val slots: Int = (executors.toLong * cores).min(Int.MaxValue.toLong).toInt

  // No parameter, since the released constructor and `copy` must stay as they are.
  private var known = Speeds()

  def speeds: Speeds = known
  def kernel: Blas = known.kernel.getOrElse(blas)

  def withSpeeds(other: Speeds): Cluster = {
    val copied = copy()
    copied.known = other
    copied
  }

  def withKernel(library: Blas): Cluster = withSpeeds(known.copy(kernel = Some(library)))

  def copy(
      executors: Int = executors,
      cores: Int = cores,
      heapBytes: Double = heapBytes,
      driverHeapBytes: Double = driverHeapBytes,
      blas: Blas = blas,
      local: Boolean = local,
      maxResultBytes: Double = maxResultBytes,
      kryoBufferBytes: Option[Double] = kryoBufferBytes,
      memoryFraction: Double = memoryFraction,
      otherCachedBytes: Double = otherCachedBytes,
      nodeBytes: Option[Double] = nodeBytes
  ): Cluster = {
    // format: off
    val copied = Cluster(executors, cores, heapBytes, driverHeapBytes, blas, local, maxResultBytes,
      kryoBufferBytes, memoryFraction, otherCachedBytes, nodeBytes)
    // format: on
    copied.known = known
    copied
  }

  override def equals(other: Any): Boolean = other match {
    case that: Cluster => known == that.known && productIterator.sameElements(that.productIterator)
    case _ => false
  }

  /** How long one executor's link takes to carry so much; 0 where its speed is unknown. */
  def linkSeconds(bytes: Double): Double = known.networkMbps.fold(0.0)(bytes * 8e-6 / _)

  /** How much longer a task takes while so many run. Each gets a core of its own while one is free. */
  def slowdown(running: Double): Double = (running * known.threadsPerCore / slots).max(1)

  /** What Spark shares between cached blocks and running tasks. */
  def managedBytes: Double = (usableHeapBytes - Cluster.ReservedBytes).max(MiB) * memoryFraction

  /** A collector with fixed generations keeps one survivor space, a ninth of the heap, empty. */
  def usableHeapBytes: Double =
    heapBytes * (if (known.collector.hasFixedGenerations) 8.0 / 9 else 1)

  /** The share of shuffled bytes that leave their executor. */
  def remoteShare: Double = 1 - 1.0 / executors

  /** How many of a stage's tasks run at once in one executor. */
  def tasksAtOnce(tasks: Double): Double = math.ceil(tasks / executors).min(cores.toDouble)

  def withHeap(bytes: Double): Cluster =
    copy(heapBytes = bytes, driverHeapBytes = if (local) bytes else driverHeapBytes)

  def heapKey: String = if (local) Cluster.DriverHeapKey else Tunable.ExecutorMemory
  def heapFlag: String = if (local) "--driver-memory" else "--executor-memory"

  def checkNodes(nodeCores: Option[Int]): Cluster =
    if (nodeBytes.isDefined && heapBytes > largestHeapBytes || nodeCores.exists(_ < cores))
      throw new MpecException(
        s"an executor with $cores cores, ${Units.bytes(heapBytes)} and its overhead does not fit a node"
      )
    else this

  /** The largest heap that a node has room for, with the container's overhead. */
  def largestHeapBytes: Double =
    nodeBytes.fold(Cluster.LargestHeapBytes)(Container.largestHeapBytes)
}

object Cluster {
  val DriverHeapKey: String = Tunable.DriverMemory
  val ReservedBytes: Double = 300 * MiB
  val LeastHeapBytes: Double = 450 * MiB
  val LargestHeapBytes: Double = 512 * GiB

  def checkHeap(bytes: Double): Double =
    if (bytes >= LeastHeapBytes) bytes
    else throw new MpecException(s"Spark needs a heap of 450m or more, not ${Units.bytes(bytes)}")
}
