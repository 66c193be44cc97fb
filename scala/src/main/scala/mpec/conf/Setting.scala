package mpec.conf

import java.util.Locale

/** One `spark.mpec.*` setting. `MpecConf` has them all, generated from `mpec.conf.settings`. */
final case class Setting[+T](key: String, parser: Parser[T], default: String, isInternal: Boolean)

/** Reads a setting's text. `expected` completes "must be ...". */
sealed abstract class Parser[+T](val expected: String) {
  def parse(text: String): Option[T]

  protected def lowerCase(text: String): String = text.toLowerCase(Locale.ROOT)
}

object Parser {
  case object Text extends Parser[Option[String]]("text") {
    def parse(text: String): Option[Option[String]] = Some(Some(text).filter(_.nonEmpty))
  }

  case object Flag extends Parser[Boolean]("true or false") {
    def parse(text: String): Option[Boolean] = Seq(true, false).find(_.toString == lowerCase(text))
  }

  case object Words extends Parser[Set[String]]("words separated by commas") {
    def parse(text: String): Option[Set[String]] =
      Some(lowerCase(text).split("[,\\s]+").filter(_.nonEmpty).toSet)
  }

  final case class OneOf(words: Seq[String])
      extends Parser[String](s"one of ${words.mkString(", ")}") {
    def parse(text: String): Option[String] = words.find(_ == lowerCase(text))
  }
}
