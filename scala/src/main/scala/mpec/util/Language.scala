package mpec.util

/** The language that a fix is written in. */
sealed abstract class Language extends Serializable {
  def pick[T](python: => T, scala: => T): T = if (this == Language.Python) python else scala
}

object Language {
  case object Python extends Language
  case object Scala extends Language

  /** PySpark gives this setting a value in every context that it starts. */
  val PythonMark = "spark.serializer.objectStreamReset"

  def ofApplication(conf: Map[String, String]): Language =
    if (conf.contains(PythonMark)) Python else Scala

  /** A string literal of both. JSON's escapes are theirs too. */
  def literal(text: String): String = Json.render(text)
}
