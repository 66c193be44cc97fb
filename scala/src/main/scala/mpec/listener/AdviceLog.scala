package mpec.listener

import scala.collection.mutable

import mpec.cost.Problem
import mpec.home.MultiplyRecord
import mpec.plan.{Advisor, Plan}
import mpec.rules.{Finding, Severity}
import mpec.run.Outcome
import mpec.session.Board
import mpec.util.{Log, Units}

/** Writes to the log and the board, and says each thing once. */
final class AdviceLog(board: Board) {
  import AdviceLog._

  private val kinds = mutable.ArrayBuffer.empty[Kind]
  private val saidFindings = mutable.Set.empty[String]
  private var uncounted = 0L

  def findings(found: Seq[Finding], subject: String = ""): Unit =
    for (finding <- found if saidFindings.add(finding.id + subject)) {
      board.raise(Seq(finding))
      Log.at(finding.severity != Severity.Info, finding.toString)
    }

  def advise(problem: Problem, plan: Plan, advisor: Advisor): Unit =
    for (kind <- kindOf(problem, plan, tuned = false) if !kind.advised) {
      val advice = advisor.multiply(problem, plan.choice.splits)
      kind.advised = true
      kind.warned = advice.callsForAction
      board.raise(advice.findings)
      board.explain(() => advice)
      Log.at(kind.warned, advice.toString)
    }

  def measured(run: MultiplyRecord, advisor: Advisor): Unit = {
    def plain = {
      val plan = advisor.pricer.plain(run.problem, 1)
      val ran = kinds.find(kind => kind.runs > 0 && kind.includes(run.problem, plan, false))
      ran.fold(advisor.forecast(run.problem, plan).seconds)(_.leastSeconds)
    }
    board.record(run, run.seconds.filter(_ => run.tuned).fold(0.0)(plain - _))
    count(run, advisor)
  }

  private def count(run: MultiplyRecord, advisor: Advisor): Unit =
    kindOf(run.problem, run.plan, run.tuned) match {
      case None => uncounted += 1
      case Some(kind) =>
        if (run.tuned && kind.runs + kind.failures == 0)
          board.explain(() => advisor.multiply(run.problem))
        val predicted = s"predicted ${Units.seconds(run.plan.seconds)}"
        run.seconds match {
          case Some(seconds) =>
            if (kind.runs == 0)
              Log.at(kind.warned, s"$kind: measured ${Units.seconds(seconds)}, $predicted")
            kind.runs += 1
            kind.seconds += seconds
            kind.leastSeconds = kind.leastSeconds.min(run.lesson.fold(seconds)(_.seconds))
            kind.predictedSeconds += run.plan.seconds
          case None =>
            if (kind.failures == 0) Log.at(kind.warned, s"$kind: did not finish")
            kind.failures += 1
        }
    }

  /** What made the run fail is said again, since the end of the log is where people look. */
  def summarise(outcome: Outcome, found: Seq[Finding]): Unit = {
    val (fatal, others) = found.partition(_.severity == Severity.Error)
    // A forecast of this failure knew its table and its size, so its fix is the better one.
    def forecast(failure: Finding) =
      board.state.findings.reverse.find(each =>
        each.id == failure.id && each.severity == Severity.Error
      )
    val causes =
      fatal.map(each => forecast(each).fold(each.toString)(said => s"  fix: ${said.fix}"))
    Log.at(
      outcome.hasFailed,
      (s"outcome: ${outcome.verdict}" +: causes).mkString("\n")
    )
    board.raise(fatal.filter(forecast(_).isEmpty))
    findings(others)
    val ran = kinds.filter(kind => kind.runs + kind.failures > 0).sortBy(-_.seconds)
    val total = ran.map(kind => kind.runs + kind.failures).sum + uncounted
    val lines = ran.take(MostSummarised).map { kind =>
      val failed = if (kind.failures > 0) s", ${kind.failures} failed" else ""
      s"  ${kind.runs} of $kind: ${Units.seconds(kind.seconds)} in all, against a prediction of " +
        s"${Units.seconds(kind.predictedSeconds)}$failed"
    }
    val noun = if (total == 1) "multiply" else "multiplies"
    if (total > 0) Log.at(ran.exists(_.warned), (s"summary: $total $noun" +: lines).mkString("\n"))
  }

  private def kindOf(problem: Problem, plan: Plan, tuned: Boolean): Option[Kind] =
    kinds.find(_.includes(problem, plan, tuned)).orElse {
      // A multiply that will fail is worth a warning even when the table is full.
      val hasRoom = kinds.size < (if (plan.fits) MostKinds else 2 * MostKinds)
      if (hasRoom) kinds += new Kind(problem, plan, tuned)
      kinds.lastOption.filter(_ => hasRoom)
    }
}

private object AdviceLog {
  val MostKinds = 200
  val MostSummarised = 10

  /** Multiplies whose sizes differ by less than this factor get the same advice. */
  val Alike = 1.1

  final class Kind(problem: Problem, plan: Plan, tuned: Boolean) {
    var advised = false
    var warned = false
    var runs = 0L
    var failures = 0L
    var seconds = 0.0
    var leastSeconds = Double.PositiveInfinity
    var predictedSeconds = 0.0

    private def sizes(of: Problem) = of.shape ++ Seq(of.m, of.k, of.n).map(_.fullBlock.toLong)

    def includes(other: Problem, otherPlan: Plan, otherTuned: Boolean): Boolean =
      tuned == otherTuned && plan.fits == otherPlan.fits && plan.operator == otherPlan.operator &&
        plan.choice.splits == otherPlan.choice.splits &&
        sizes(problem).zip(sizes(other)).forall { case (own, its) =>
          own.max(its) <= Alike * own.min(its)
        }

    override def toString: String =
      if (tuned) s"$problem by mpec's ${plan.operator}" else problem.toString
  }
}
