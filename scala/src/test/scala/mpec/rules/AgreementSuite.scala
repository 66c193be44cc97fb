package mpec.rules

import org.scalatest.funsuite.AnyFunSuite

class AgreementSuite extends AnyFunSuite {
  private def found(id: String, severity: Severity, grounds: Grounds) =
    Finding(id, severity, id, "", "", Map.empty).on(grounds)
  private def warning(id: String, seconds: Double, remedies: Remedy*) =
    found(id, Severity.Warning, Grounds(remedies, seconds))
  private def set(key: String, value: String) = Remedy.set(Map(key -> value))

  test("errors come first, and then what costs most") {
    val error = found("fatal", Severity.Error, Grounds(Seq(Remedy("x"))))
    val all = Seq(warning("small", 3, Remedy("y")), warning("large", 30, Remedy("z")), error)
    assert(Agreement(all).map(_.id) == Seq("fatal", "large", "small"))
  }

  test("two heaps become the larger, in the words too, and one warning is left") {
    val heap = "spark.executor.memory"
    val agreed =
      Agreement(Seq(warning("a", 9, set(heap, "1536m")), warning("b", 3, set(heap, "12g"))))
    assert(agreed.map(_.fix) == Seq.fill(2)(s"--conf $heap=12g"))
    assert(agreed.map(_.severity) == Seq(Severity.Warning, Severity.Info))
  }

  test("a fix that would undo a better one is not offered") {
    val key = "spark.sql.shuffle.partitions"
    val fewer = warning("fewer", 3, set(key, "8"), Remedy("coalesce"))
    assert(Agreement(Seq(fewer, warning("more", 9, set(key, "800")))).last.fix == "coalesce")
  }

  test("a symptom goes, unless it is graver than its cause") {
    def symptom(severity: Severity) =
      found("symptom", severity, Grounds(Seq(Remedy("x")), repeats = Set("cause")))
    val cause = warning("cause", 3, Remedy("y"))
    assert(Agreement(Seq(symptom(Severity.Warning), cause)) == Seq(cause))
    assert(Agreement(Seq(symptom(Severity.Error), cause)).size == 2)
  }

  test("a setting stays one word in a shell") {
    assert(
      Finding.flags(
        Map("spark.jars" -> "/a b/it's;.jar")
      ) == """--conf 'spark.jars=/a b/it'\''s;.jar'"""
    )
  }
}
