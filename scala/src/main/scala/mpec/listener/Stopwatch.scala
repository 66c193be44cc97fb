package mpec.listener

import org.apache.spark.scheduler.{
  JobSucceeded,
  SparkListenerJobEnd,
  SparkListenerJobStart,
  StageInfo
}

import mpec.home.MultiplyRecord
import mpec.multiply.PendingProduct
import mpec.session.Session
import mpec.util.Recent

/** Times each expected product, from its first stage to the end of the stage that computes it. */
final class Stopwatch(session: Session, report: MultiplyRecord => Unit) {
  private final class Timing(val pending: PendingProduct, val jobId: Int, val stageIds: Set[Int]) {
    var startMs: Option[Long] = None
    var ran = Vector.empty[Int]
  }

  private val running = new Recent[Int, Timing](1000)

  def jobStarted(job: SparkListenerJobStart): Unit = {
    lazy val stagesBefore = Lineage.stagesBefore(job)
    for {
      stage <- job.stageInfos
      rdd <- stage.rddInfos
      pending <- session.pending.take(rdd.id)
    } running(rdd.id) = new Timing(pending, job.jobId, stagesBefore(pending))
  }

  def stageEnded(stage: StageInfo): Unit =
    for (timing <- running.values; submitted <- stage.submissionTime) {
      val product = stage.rddInfos.find(_.id == timing.pending.productId)
      if (product.isDefined || timing.stageIds(stage.stageId)) {
        timing.startMs = Some(timing.startMs.fold(submitted)(_ min submitted))
        timing.ran :+= stage.stageId
      }
      // A take() computes only some of the blocks.
      val computedAll =
        product.exists(_.numPartitions <= stage.numTasks) && stage.failureReason.isEmpty
      for (start <- timing.startMs; end <- stage.completionTime if computedAll)
        finish(timing, Some(timing.pending.eagerSeconds + (end - start) / 1e3))
    }

  def jobEnded(job: SparkListenerJobEnd): Unit =
    for (timing <- running.values if timing.jobId == job.jobId)
      if (job.jobResult != JobSucceeded) finish(timing, None)
      else { running.remove(timing.pending.productId); () }

  private def finish(timing: Timing, seconds: Option[Double]): Unit = {
    import timing.pending._
    running.remove(productId)
    report(MultiplyRecord(problem, plan, cluster, tuned, seconds, timing.ran.distinct.sorted))
  }
}
