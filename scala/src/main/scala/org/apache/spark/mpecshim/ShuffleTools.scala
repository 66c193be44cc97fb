package org.apache.spark.mpecshim

import java.io.{File, InputStream, OutputStream}

import org.apache.spark.serializer.{JavaSerializer, SerializerManager}
import org.apache.spark.storage.ShuffleBlockId
import org.apache.spark.{SparkConf, SparkEnv}

/** The serializer and the streams that this JVM's shuffles use; with no Spark running, the defaults. */
final class ShuffleTools {
  private val (serializer, manager) = Option(SparkEnv.get).filterNot(_.isStopped) match {
    case Some(env) => (env.serializer.newInstance(), env.serializerManager)
    case None =>
      val (conf, java) = (new SparkConf(false), new JavaSerializer(new SparkConf(false)))
      (java.newInstance(), new SerializerManager(java, conf))
  }
  private val block = ShuffleBlockId(0, 0, 0)

  def write(records: Seq[AnyRef], out: OutputStream): Unit =
    serializer.serializeStream(out).writeAll(records.iterator).close()

  def read(in: InputStream): Int = serializer.deserializeStream(in).asIterator.size

  /** Compression and encryption, where they are on. */
  def packing(out: OutputStream): OutputStream = manager.wrapStream(block, out)
  def unpacking(in: InputStream): InputStream = manager.wrapStream(block, in)
}

object ShuffleTools {
  def folder: File = Option(SparkEnv.get)
    .filterNot(_.isStopped)
    .fold(new File(sys.props("java.io.tmpdir")))(_ => Internals.localDirectory)
}
