package mpec.blocks

import java.lang.ref.WeakReference

import scala.collection.mutable
import scala.concurrent.ExecutionContext

import org.apache.spark.SparkContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.mpecshim.Internals
import org.apache.spark.rdd.RDD
import org.apache.spark.storage.StorageLevel
import org.apache.spark.storage.mpecshim.BroadcastStore

import mpec.kernel.Block
import mpec.util.Log

/** Broadcasts of whole matrices. The driver keeps each on its disk, until no lineage refers to it. */
object Broadcasts {
  type Blocks = Broadcast[Array[Block]]

  private final case class Earlier(broadcast: WeakReference[Blocks], version: CacheVersion)

  private val KeptOnExecutors = 8
  private val EventsWaitMs = 200L

  private val earlier = new java.util.WeakHashMap[RDD[Block], Earlier]
  private val recent = mutable.Queue.empty[WeakReference[Blocks]]

  /** An earlier broadcast serves only while the cache that it was read from is still there. */
  def of(blocks: RDD[Block]): Blocks = {
    val watch = CacheWatch.of(blocks.context)
    val reusable = for {
      known <- synchronized(Option(earlier.get(blocks)))
      broadcast <- Option(known.broadcast.get)
      if Internals.awaitEvents(blocks.context, EventsWaitMs) && known.version == watch.version(
        blocks
      )
    } yield broadcast
    reusable.getOrElse {
      // An RDD from Java has lost the class of its elements.
      val broadcast = blocks.context.broadcast(blocks.map[Block](identity).collect())
      Log.guarded("free a broadcast")(BroadcastStore.dropObjects(broadcast.id))
      val version = watch.version(blocks)
      if (version.snapshot.isComplete)
        synchronized(earlier.put(blocks, Earlier(new WeakReference(broadcast), version)))
      broadcast
    }
  }

  /** It leaves every heap once `reader` has run. Those of cached matrices may serve again,
    * so unless the work `runsOnce`, the last few stay until their matrix is unpersisted.
    */
  def freeLater(sent: Seq[(RDD[Block], Blocks)], reader: RDD[_], runsOnce: Boolean): Unit = {
    val sc = reader.context
    val watch = CacheWatch.of(sc)
    val (kept, passing) = sent
      .map { case (source, broadcast) => source -> new WeakReference(broadcast) }
      .partition { case (source, _) => !runsOnce && source.getStorageLevel != StorageLevel.NONE }
    val spent = passing.map(_._2)
    watch.afterStageWith(reader.id)(() => spent.foreach(free(sc)))
    for ((source, broadcast) <- kept) {
      watch.afterUnpersisting(source.id)(() => free(sc)(broadcast))
      displacedBy(broadcast).foreach(free(sc))
    }
  }

  def forget(): Unit = synchronized(earlier.clear())

  private def displacedBy(broadcast: WeakReference[Blocks]) = synchronized {
    recent.dequeueAll(_.get eq broadcast.get)
    recent.enqueue(broadcast)
    if (recent.size > KeptOnExecutors) Some(recent.dequeue()) else None
  }

  /** On another thread, since the caller may be Spark's listener bus, and this writes to disk. */
  private def free(sc: SparkContext)(known: WeakReference[Blocks]): Unit = for (
    broadcast <- Option(known.get)
  )
    ExecutionContext.global.execute { () =>
      Log.guarded("free a broadcast") {
        if (!sc.isStopped) {
          broadcast.unpersist(blocking = false)
          BroadcastStore.evict(broadcast.id)
        }
      }
    }
}
