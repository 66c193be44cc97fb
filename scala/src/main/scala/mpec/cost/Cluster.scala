package mpec.cost

import mpec.MpecException
import mpec.conf.Tunable
import mpec.util.Units
import mpec.util.Units.{GiB, MiB}

/** The BLAS library that tasks call, and its speed on one core.
  *
  * @param source where the speed comes from: `executor`, `driver` or `assumed`
  */
final case class Blas(name: String, gflops: Double, source: String) {
  def native: Boolean = name == Blas.Native
  def isTimed: Boolean = gflops > 0
}

object Blas {
  val Native = "native"
  val VectorApi = "vector"
  val PlainJava = "java"

  val Assumed = "assumed"

  def untimed(name: String, source: String): Blas = Blas(name, 0, source)

  /** The JVM's dgemm takes its naive kernel when m*n*k, in 32-bit arithmetic, is below this. */
  val NaiveBelow = 1000000

  /** The density below which our sparse loops beat BLAS on a dense copy. */
  def skipsZerosBelow(native: Boolean): Double = if (native) 0.05 else 0.15

  def takesNaiveKernel(m: Int, k: Int, n: Int): Boolean = m * n * k < NaiveBelow

  /** A large product that the overflow sends to the naive kernel. */
  def fallsOffCliff(m: Int, k: Int, n: Int): Boolean =
    m.toDouble * k * n > Int.MaxValue && takesNaiveKernel(m, k, n)
}

/** The machines that a multiply runs on, and the Spark settings that limit it.
  *
  * @param cores task slots in one executor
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

  /** What Spark shares between cached blocks and running tasks. */
  def managedBytes: Double = (heapBytes - Cluster.ReservedBytes) * memoryFraction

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
