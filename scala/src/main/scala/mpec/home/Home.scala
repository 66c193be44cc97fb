package mpec.home

import java.io.{IOException, OutputStream}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.util.UUID

import org.apache.commons.io.IOUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path, RawLocalFileSystem}

import mpec.util.{Locations, Log}

/** The folder that mpec keeps its files in, on any Hadoop file system. */
final class Home(val location: String, hadoopConf: => Configuration) {
  private lazy val root = Locations.path(location)
  private lazy val files = Locations.fileSystem(root, hadoopConf)

  private val timeout = new IoTimeout(Home.TimeoutSeconds)

  private def inTime[T](call: => T): T = if (Locations.isLocal(root)) call else timeout(call)

  def read(name: String): Option[String] =
    inTime(Some(new Path(root, name)).filter(files.exists).map(Home.read(files, _)))

  /** A failure costs one warning. */
  def write(name: String, text: String): Unit =
    Log.guarded(s"write to $location")(replace(name, text))

  /** Replaces a file whole, so that no reader sees half of it. */
  def replace(name: String, text: String): Unit = inTime {
    val target = new Path(root, name)
    val draft = new Path(target.getParent, s".${UUID.randomUUID()}.tmp")
    try {
      val out = create(draft)
      try out.write(text.getBytes(UTF_8))
      finally out.close()
      // HDFS will not rename onto a file.
      val renamed =
        files.rename(draft, target) || files.delete(target, false) && files.rename(draft, target)
      if (!renamed) throw new IOException(s"cannot replace $target")
    } finally { files.delete(draft, false); () }
  }

  /** Without its native library, Hadoop starts a `chmod` process for each local file. */
  private def create(path: Path): OutputStream = files match {
    case local: RawLocalFileSystem =>
      val file = local.pathToFile(path).toPath
      Files.createDirectories(file.getParent)
      Files.newOutputStream(file)
    case other => other.create(path)
  }

  /** The files in a folder, newest first. */
  def list(folder: String): Seq[Home.Entry] = inTime {
    val path = new Path(root, folder)
    val found = if (files.exists(path)) files.listStatus(path).toSeq else Nil
    found.sortBy(-_.getModificationTime).map { status =>
      Home.Entry(s"$folder/${status.getPath.getName}", status.getModificationTime)
    }
  }

  def delete(name: String): Unit = inTime { files.delete(new Path(root, name), true); () }
}

object Home {
  private val LargestFileBytes = 256L << 20
  private val SpareBytes = 1 << 16

  /** Parsed JSON is many times its text, and must leave the driver its heap. */
  private val HeapPerByteRead = 8
  private val TimeoutSeconds = 15L

  final case class Entry(name: String, modifiedMs: Long)

  /** A safe file name for any text. */
  def nameFor(subject: String): String = UUID.nameUUIDFromBytes(subject.getBytes(UTF_8)).toString

  def readFile(location: String, hadoopConf: => Configuration): String =
    new IoTimeout(TimeoutSeconds).apply(
      read(Locations.fileSystem(Locations.path(location), hadoopConf), Locations.path(location))
    )

  /** It reads into a buffer of the stated length, so a file or device that goes on is cut off. */
  private def read(files: FileSystem, path: Path): String = {
    val length = files.getFileStatus(path).getLen
    val most = LargestFileBytes.min(Runtime.getRuntime.maxMemory / HeapPerByteRead)
    if (length > most) throw new IOException(s"$path is larger than ${most >> 20} MiB")
    // Another writer may have replaced the file with a longer one meanwhile.
    val bytes = new Array[Byte](length.toInt + SpareBytes)
    val in = files.open(path)
    try new String(bytes, 0, IOUtils.read(in, bytes), UTF_8)
    finally in.close()
  }
}
