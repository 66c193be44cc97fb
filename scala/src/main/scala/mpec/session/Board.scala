package mpec.session

import mpec.home.MultiplyRecord
import mpec.plan.Advice
import mpec.rules.Finding
import mpec.util.Json

/** What the listener has said so far, for the tab and for notebooks. Its size is bounded. */
final class Board {
  import Board._

  @volatile private var current = State()

  def state: State = current

  def raise(findings: Seq[Finding]): Unit = synchronized {
    current = current.copy(findings = (current.findings ++ findings).distinct.take(MostFindings))
  }

  /** The advice is worked out only if somebody looks. */
  def explain(advice: () => Advice): Unit = synchronized {
    current = current.copy(explained =
      (current.explained :+ new Explained(advice)).takeRight(MostExplained)
    )
  }

  /** @param savedSeconds against plain MLlib: measured if it has run here, else predicted */
  def record(run: MultiplyRecord, savedSeconds: Double): Unit = synchronized {
    current = current.copy(
      runs = (current.runs :+ run).takeRight(MostRuns),
      runCount = current.runCount + 1,
      savedSeconds = current.savedSeconds + savedSeconds
    )
  }
}

object Board {
  private val MostFindings = 200
  private val MostExplained = 10
  private val MostRuns = 1000

  final class Explained(make: () => Advice) { lazy val advice: Advice = make() }

  final case class State(
      findings: Vector[Finding] = Vector.empty,
      explained: Vector[Explained] = Vector.empty,
      runs: Vector[MultiplyRecord] = Vector.empty,
      runCount: Long = 0,
      savedSeconds: Double = 0
  ) {
    def toJson: java.util.Map[String, Any] = Json.obj(
      "findings" -> findings.map(_.toJsonWithConf),
      "saved_seconds" -> savedSeconds,
      "multiply_count" -> runCount,
      "multiplies" -> runs.map(_.toJson),
      "advice" -> explained.map(each =>
        Json.obj(
          "advice" -> each.advice.toJson,
          "explanation" -> each.advice.explanation.map(_.toJson)
        )
      )
    )
  }
}
