package mpec.home

import scala.util.control.NonFatal

import mpec.MpecException
import mpec.conf.MpecConf
import mpec.run.RunRecord
import mpec.util.{Json, Log}

/** Past runs, in a folder for each application. Each run has a file of its own, which is replaced
  * whole, so that no writer waits for another and none that is killed leaves half a file.
  */
final class History(home: Home) {
  import History._

  /** The file's name starts with the run's time, so that names sort by age. */
  def fileFor(run: RunRecord): String = {
    import run.application.{attempt, id, startMs}
    f"${folderFor(keyOf(run))}/$startMs%015d-${Home.nameFor(s"$id|$attempt").take(8)}.json"
  }

  def render(run: RunRecord, multiplies: Seq[MultiplyRecord]): String = Json.render(
    Json.obj(
      "format" -> Format,
      "version" -> Version,
      "application" -> run.toJson,
      "multiplies" -> multiplies.map(_.toJson)
    )
  )

  /** Oldest first. A file that cannot be read costs a warning. */
  def runs(key: String, most: Int = MostRuns): Seq[RunRecord] =
    filesIn(folderFor(key)).takeRight(most).flatMap(read)

  def keys: Seq[String] =
    home.list(Folder).flatMap(folder => filesIn(folder.name).lastOption.flatMap(read)).map(keyOf)

  /** Deletes the oldest runs, the applications longest unseen, and what killed writers left. */
  def trim(key: String): Unit = {
    val folder = folderFor(key)
    val abandoned = home.list(folder).filter { file =>
      !file.name.endsWith(".json") && System.currentTimeMillis() - file.modifiedMs > DraftLastsMs
    }
    val unseen = home.list(Folder).drop(MostApplications)
    (filesIn(folder).dropRight(MostRuns) ++ (abandoned ++ unseen).map(_.name)).foreach(home.delete)
  }

  private def filesIn(folder: String) =
    home.list(folder).map(_.name).filter(_.endsWith(".json")).sorted

  private def read(file: String): Option[RunRecord] =
    try
      home.read(file).map(Json.parse).map { json =>
        if (json("version").int > Version) throw new MpecException("a newer mpec wrote it")
        RunRecord.parse(json("application"))
      }
    catch {
      case NonFatal(error) =>
        Log.notice(s"${home.location}/$file is passed over: ${Log.cause(error)}")
        None
    }
}

object History {
  private val Format = "mpec-run"
  private val Version = 1
  private val Folder = "history"
  private val MostRuns = 50
  private val MostApplications = 1000
  private val DraftLastsMs = 3600 * 1000

  def keyOf(run: RunRecord): String =
    run.conf.values.getOrElse(MpecConf.App.key, run.application.name)

  /** Readable, and safe whatever the application is called. */
  def nameFor(key: String): String =
    s"${key.replaceAll("[^A-Za-z0-9_-]+", "_").take(40)}-${Home.nameFor(key).take(8)}"

  private def folderFor(key: String) = s"$Folder/${nameFor(key)}"
}
