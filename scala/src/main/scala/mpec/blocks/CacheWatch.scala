package mpec.blocks

import java.util.concurrent.ConcurrentHashMap

import org.apache.spark.SparkContext
import org.apache.spark.mpecshim.Internals
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.{
  SparkListener,
  SparkListenerStageCompleted,
  SparkListenerUnpersistRDD
}

import mpec.util.{Log, Recent}

/** One filling of an RDD's cache. What was read under one version may differ under the next. */
final case class CacheVersion(snapshot: CacheSnapshot, filling: AnyRef, droppedEvents: Long)

/** Tells when what mpec has derived from an RDD is out of date, or no longer needed. */
final class CacheWatch private (private val sc: SparkContext) extends SparkListener {
  private val fillings = new ConcurrentHashMap[Int, AnyRef]
  private val awaitingStage = new Recent[Int, () => Unit](1000)
  private val awaitingUnpersist = new Recent[Int, () => Unit](1000)

  def version(rdd: RDD[_]): CacheVersion = {
    val snapshot = CacheSnapshot.of(rdd)
    val filling =
      if (snapshot.isPersisted) fillings.computeIfAbsent(rdd.id, _ => new Object) else None
    CacheVersion(snapshot, filling, Internals.droppedEvents(sc))
  }

  def afterStageWith(rddId: Int)(action: () => Unit): Unit = awaitingStage(rddId) = action

  def afterUnpersisting(rddId: Int)(action: () => Unit): Unit = awaitingUnpersist(rddId) = action

  override def onStageCompleted(event: SparkListenerStageCompleted): Unit =
    Log.guarded("free a broadcast") {
      for (rdd <- event.stageInfo.rddInfos; action <- awaitingStage.remove(rdd.id)) action()
    }

  override def onUnpersistRDD(event: SparkListenerUnpersistRDD): Unit =
    Log.guarded("free a broadcast") {
      fillings.remove(event.rddId)
      awaitingUnpersist.remove(event.rddId).foreach(_.apply())
    }
}

object CacheWatch {
  private var latest: Option[CacheWatch] = None

  def of(sc: SparkContext): CacheWatch = synchronized {
    latest.filter(_.sc eq sc).getOrElse {
      val watch = new CacheWatch(sc)
      sc.addSparkListener(watch)
      latest = Some(watch)
      watch
    }
  }
}
