package mpec.util

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}

import mpec.MpecException

/** A read-only view of a JSON value, in which null and missing mean the same. */
final class Json(private val node: JsonNode) {
  def get(field: String): Option[Json] =
    Option(node.get(field)).filterNot(_.isNull).map(new Json(_))

  /** The field, which is not `present` if it is missing. */
  def maybe(field: String): Json = new Json(node.path(field))

  def present: Option[Json] = if (node.isNull || node.isMissingNode) None else Some(this)

  def apply(field: String): Json =
    get(field).getOrElse(throw new MpecException(s"the field '$field' is missing"))

  def double: Double = expect(node.isNumber, "a number").asDouble
  def long: Long = expect(node.isNumber && node.canConvertToLong, "a whole number").asLong
  def int: Int = expect(node.isNumber && node.canConvertToInt, "a whole number below 2^31").asInt
  def text: String = expect(node.isTextual, "text").asText
  def boolean: Boolean = expect(node.isBoolean, "true or false").asBoolean

  def items: Vector[Json] =
    Vector.tabulate(expect(node.isArray, "a list").size)(index => new Json(node.get(index)))

  def fields: Vector[(String, Json)] = {
    val all = Vector.newBuilder[(String, Json)]
    expect(node.isObject, "an object").fieldNames.forEachRemaining { name =>
      get(name).foreach(all += name -> _)
    }
    all.result()
  }

  def numbers: Map[String, Double] = fields.map(field => field._1 -> field._2.double).toMap

  private def expect(matches: Boolean, kind: String): JsonNode =
    if (matches) node else throw new MpecException(s"expected $kind, not ${node.toString.take(60)}")
}

object Json {
  type Fields = Seq[(String, Any)]

  private lazy val mapper = new ObjectMapper()

  def parse(text: String): Json = new Json(mapper.readTree(text))

  def of(node: JsonNode): Json = new Json(node)

  def document(value: Any): Json = parse(render(value))

  def obj(fields: (String, Any)*): java.util.Map[String, Any] = {
    val map = new java.util.LinkedHashMap[String, Any]()
    fields.foreach { case (name, value) => map.put(name, toJava(value)) }
    map
  }

  def render(value: Any): String = mapper.writeValueAsString(toJava(value))

  private def toJava(value: Any): Any = value match {
    case option: Option[_] => option.map(toJava).getOrElse(null)
    case items: Iterable[_] =>
      val list = new java.util.ArrayList[Any]()
      items.foreach(item => list.add(toJava(item)))
      list
    case json: Json => json.node
    case other => other
  }
}
