package mpec.rulebook.query

import mpec.cost.{Cluster, Heap}
import mpec.query.{Op, QueryForecast}
import mpec.rules.{Finding, Remedy, Rule, Severity}
import mpec.util.Units.{bytes, memorySetting}

object CacheTooLarge extends Rule[QueryForecast]("cache-too-large") {

  /** A partition is held twice for a moment as it is stored. */
  private val Room = 1.5
  private val DiskBytesPerSecond = 100e6

  def check(forecast: QueryForecast): Option[Finding] = {
    import forecast.forecaster.cluster
    val room = (cluster.managedBytes - cluster.otherCachedBytes).max(0) * cluster.executors
    forecast.query.steps.map(step => (step, step.op)).collectFirst {
      case (step, Op.Cache(size)) if size > room =>
        val wanted =
          (Room * size / cluster.executors + cluster.otherCachedBytes) / cluster.memoryFraction + Cluster.ReservedBytes
        val heap = Heap.ladder.find(_ >= wanted).filter(_ <= cluster.largestHeapBytes)
        val conf = heap.map(cluster.heapKey -> memorySetting(_)).toMap
        finding(
          Severity.Warning,
          s"the cache of ${step.origin} will not fit in memory",
          s"it takes about ${bytes(size)}, and the executors have room for ${bytes(room)}; the rest goes to disk, or is computed again",
          Remedy("cache fewer columns or rows"),
          Remedy.set(conf)
        ).costing((size - room) / cluster.executors / DiskBytesPerSecond)
    }
  }
}
