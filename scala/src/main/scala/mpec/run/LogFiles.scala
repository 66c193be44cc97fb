package mpec.run

import java.io.{BufferedInputStream, FileNotFoundException, InputStream}
import java.nio.charset.StandardCharsets.ISO_8859_1
import java.util.zip.GZIPInputStream

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.spark.mpecshim.Internals

import mpec.MpecException
import mpec.util.Locations

/** One application's event log: a file, or several in order. */
final case class EventLog(name: String, parts: Seq[() => InputStream], isCompacted: Boolean)

/** Finds the event logs under a path, on any Hadoop file system. */
final class LogFiles(location: String, hadoopConf: => Configuration) {
  import LogFiles._

  private val root = Locations.path(location)
  private val files = Locations.fileSystem(root, hadoopConf)

  def logs: Seq[EventLog] =
    try under(files.getFileStatus(root), MostDepth)
    catch { case _: FileNotFoundException => throw new MpecException(s"$location does not exist") }

  private def under(entry: FileStatus, depth: Int): Seq[EventLog] =
    if (!entry.isDirectory) Seq(log(entry.getPath, Seq(entry.getPath)))
    else {
      val listed = files.listStatus(entry.getPath).toSeq.sortBy(_.getPath.getName)
      val visible =
        listed.filterNot(each => Seq(".", "appstatus_").exists(each.getPath.getName.startsWith))
      val paths = visible.map(_.getPath)
      val rolled =
        paths.flatMap(path => Rolled.findFirstMatchIn(path.getName).map(_.group(1).toLong -> path))
      if (rolled.nonEmpty) Seq(log(entry.getPath, sinceCompaction(rolled)))
      // Databricks rolls `eventlog` over into files named by their time.
      else if (
        paths.size > 1 && paths.head.getName == "eventlog" && paths.tail.forall(
          _.getName.startsWith("eventlog-")
        )
      )
        Seq(log(entry.getPath, paths.tail :+ paths.head))
      else visible.filter(depth > 0 || !_.isDirectory).flatMap(under(_, depth - 1))
    }

  /** A compacted file stands for every file up to its own number. */
  private def sinceCompaction(rolled: Seq[(Long, Path)]): Seq[Path] = {
    val ordered = rolled.sortBy { case (index, path) => (index, isCompact(path)) }.map(_._2)
    ordered.drop(ordered.lastIndexWhere(isCompact).max(0))
  }

  private def log(name: Path, parts: Seq[Path]) =
    EventLog(
      name.getName,
      parts.map(part =>
        () => ExpansionLimit(files.open(part), name.getName)(decoded(_, MostLayers))
      ),
      parts.exists(isCompact)
    )
}

private object LogFiles {
  val MostDepth = 3
  val MostLayers = 2
  val Rolled = "^events_(\\d{1,18})_".r

  /** A file's first bytes name its codec more reliably than its name does. */
  val Codecs =
    Seq("(\u00b5/\u00fd" -> "zstd", "LZ4Block" -> "lz4", "ZV" -> "lzf", "\u0082SNAPPY" -> "snappy")
  val Gzip = "\u001f\u008b"

  def isCompact(path: Path): Boolean = path.getName.endsWith(".compact")

  def decoded(raw: InputStream, layers: Int): InputStream = {
    val in = new BufferedInputStream(raw, 1 << 16)
    in.mark(8)
    val start = new String(Array.fill(8)(in.read().toByte), ISO_8859_1)
    in.reset()
    if (start.startsWith(Gzip) && layers > 1) decoded(new GZIPInputStream(in, 1 << 16), layers - 1)
    else
      Codecs
        .find(codec => start.startsWith(codec._1))
        .fold[InputStream](in)(codec => Internals.decompress(codec._2, in))
  }
}
