package org.apache.spark.mpecshim

import scala.annotation.meta.getter
import scala.util.Try
import scala.xml.Node

import org.apache.spark.SparkConf
import org.apache.spark.status.ElementTrackingStore
import org.apache.spark.ui.SparkUI
import org.apache.spark.util.kvstore.KVIndex

/** What a History Server keeps of an application for mpec. It may keep that on disk, and then shows
  * the application again with no replay.
  */
object HistoryStore {
  private val Key = "mpec"

  /** The store is untyped here because its class is private to Spark. */
  def writeAtEnd(store: AnyRef)(text: () => Option[String]): Unit = {
    val tracking = store.asInstanceOf[ElementTrackingStore]
    tracking.onFlush(text().foreach(found => tracking.write(new StoredText(Key, found))))
  }

  /** The application's page in the server. */
  final class Page(handle: AnyRef) {
    private val ui = handle.asInstanceOf[SparkUI]

    def serverConf: SparkConf = ui.conf

    def stored: Option[String] = Try(ui.store.store.read(classOf[StoredText], Key).text).toOption

    def addTab(name: String, content: () => Seq[Node], json: () => String): Unit =
      UiTab.attach(ui, name, content, json)
  }
}

final class StoredText(@(KVIndex @getter) val key: String, val text: String)
