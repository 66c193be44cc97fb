package mpec.home

import scala.util.Try

import mpec.MpecException
import mpec.util.Json

/** What each script calls its application: `mpec submit` must know before the script has run. */
final class Launches(home: Home) {
  private val Version = 1

  def record(script: String, application: String): Unit = if (script.matches("\\w{1,64}")) {
    val alias =
      Json.obj("format" -> "mpec-launch", "version" -> Version, "application" -> application)
    home.write(fileFor(script), Json.render(alias))
  }

  /** None where the file is absent or damaged. */
  def applicationOf(script: String): Option[String] =
    home.read(fileFor(script)).flatMap(text => Try(Json.parse(text)).toOption).flatMap { json =>
      if (Try(json("version").int > Version).getOrElse(false))
        throw new MpecException(
          s"a newer mpec wrote ${home.location}/${fileFor(script)}: upgrade mpec"
        )
      Try(json("application").text).toOption
    }

  private def fileFor(script: String) = s"launches/$script.json"
}
