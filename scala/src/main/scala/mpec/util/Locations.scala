package mpec.util

import java.io.File
import java.net.URI

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path, RawLocalFileSystem}

/** Paths and URIs as users give them, on any Hadoop file system. */
object Locations {

  /** A location without a scheme is local, whatever the cluster's default file system. */
  def path(location: String): Path =
    if (location.matches("[a-zA-Z][a-zA-Z0-9+.-]+:/.*")) new Path(location)
    else {
      val expanded =
        if (location == "~" || location.startsWith("~/"))
          sys.env.getOrElse("HOME", sys.props("user.home")) + location.drop(1)
        else location
      new Path(new File(expanded).getAbsoluteFile.toURI)
    }

  def fileSystem(path: Path, hadoopConf: => Configuration): FileSystem =
    if (!isLocal(path)) path.getFileSystem(hadoopConf)
    else {
      // The raw one leaves no checksum files, which Python's writes would put out of date.
      val local = new RawLocalFileSystem
      local.initialize(URI.create("file:///"), new Configuration(false))
      local
    }

  def isLocal(path: Path): Boolean = path.toUri.getScheme == "file"
}
