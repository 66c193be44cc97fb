package mpec.rulebook.run

import mpec.conf.Tunable
import mpec.cost.Cluster
import mpec.model.TimeModel
import mpec.rules.{Metrics, Usage}
import mpec.run.{Count, Replay, RunConf, RunRecord, StageRecord}
import mpec.util.Units.GiB

/** What the rules about a whole run read. */
final case class RunFacts(run: RunRecord) extends Usage {
  val conf: RunConf = run.conf
  val executors: Int = run.peakExecutors.size
  val cores: Int = run.peakExecutors.headOption.fold(1)(_.cores.max(1))

  val cluster: Cluster = Cluster(
    executors.max(1),
    (cores / conf.taskCpus).max(1),
    conf.heapBytes,
    conf.bytes(Tunable.DriverMemory).getOrElse(GiB),
    TimeModel.embedded.blas,
    conf.isLocal
  )

  val metrics: Metrics = Metrics(
    run.totals(Count.RunMs).toDouble,
    run.totals(Count.GcMs).toDouble,
    run.totals(Count.SpilledBytes).toDouble,
    run.peakHeapBytes.toDouble
  )

  lazy val replay = new Replay(run)

  /** Whether this much time is worth a finding, on the scale of the run. */
  def matters(ms: Double): Boolean = ms >= 1000 && ms >= 0.05 * run.seconds * 1000

  /** The least heap that the evidence says is enough. */
  def neededHeapBytes: Double = {
    val cached = run.dataBytes.toDouble / cluster.executors
    val working = run.stages.map(_.peakTaskBytes).foldLeft(0L)(_ max _).toDouble * cluster.cores
    val managed =
      if (run.peakManagedBytes > 0) run.peakManagedBytes.toDouble.max(working) else cached + working
    // The heap in use includes garbage, so it is an upper bound; and objects outside Spark's pool
    // show nowhere else, so without it the heap is at most halved.
    val byHeap = if (run.peakHeapBytes > 0) 1.5 * run.peakHeapBytes else cluster.heapBytes
    (1.5 * managed / cluster.memoryFraction + Cluster.ReservedBytes)
      .max(byHeap.min(cluster.heapBytes / 2))
      .max(cluster.cores * GiB / 2)
  }

  /** The settings that decided these stages' task counts. */
  def partitionKeys(stages: Seq[StageRecord]): Seq[String] = {
    def follows(count: Int) =
      stages.exists(stage => stage.tasks - stage.totals(Count.FailedTasks) == count)
    val bySql =
      follows(conf.shufflePartitions) && stages.exists(_.totals(Count.ShuffleReadBytes) > 0)
    Seq(Tunable.Parallelism).filter(conf.number(_).exists(follows)) ++ Seq(
      Tunable.ShufflePartitions
    ).filter(_ => bySql)
  }
}
