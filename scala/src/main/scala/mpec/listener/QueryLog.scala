package mpec.listener

import scala.collection.mutable

import org.apache.spark.mpecshim.Internals
import org.apache.spark.sql.execution.QueryExecution

import mpec.conf.MpecConf
import mpec.messages.WorkRow
import mpec.observe.plans.{Callers, Fingerprint, PlannedQuery, Reading}
import mpec.plan.Advice
import mpec.query.{Op, QueryForecast, Summarise}
import mpec.session.{Board, Session, Strictness}
import mpec.steering.Hooks
import mpec.util.{Log, Recent, Units}

/** Says what a query will run into, once, and afterwards how long it took. It runs no job. */
final class QueryLog(session: Session, publisher: Publisher, log: AdviceLog) {
  import QueryLog._

  private val said = mutable.Set.empty[String]

  private val learned = new Recent[String, Unit](500)

  /** The queries that it has warned of. */
  var warned = Set.empty[Long]

  def forecast(query: RunningQuery, execution: QueryExecution): Unit = if (!query.isForecast) {
    query.isForecast = true
    session.refresh()
    val spark = execution.sparkSession
    if (query.mode != "warn" && Hooks.addLate(spark) && query.mode == "auto")
      Log.warnOnce(
        s"${MpecConf.QueryMode.key} is auto, but this session began without mpec's plugin: its first query is not tuned"
      )
    for (planned <- plannedOf(query, execution)) {
      val fingerprint = Fingerprint(execution.analyzed)
      val reading = Reading(spark)
      val forecast = session.queries
        .forecast(planned, reading, Some(fingerprint), session.queries.cluster)
        ._1
      if (query.execution.isDefined) query.earlierStages = Some(forecast.query.earlierStages)
      query.fillsCache = forecast.query.steps.exists(_.op.isInstanceOf[Op.Cache])
      advise(query, forecast, reading.assumptions)
      if (query.mode == "strict")
        query.refusal = Strictness.refusal(forecast, session.environment.rules)
      stopIfRefused(query)
    }
  }

  private def advise(
      query: RunningQuery,
      forecast: QueryForecast,
      assumptions: Seq[String]
  ): Unit = {
    val found = Summarise(forecast)
    val summary =
      found.copy(subject = found.subject + Callers.line(query.callSite).fold("")(" at " + _))
    val findings = session.environment.rules.onQuery(forecast)
    val advice = Advice(summary.subject, None, findings, summary.basis, assumptions)
      .about(summary, isMatrix = false)
    val news = findings.filter { each =>
      each.callsForAction && said.size < MostSaid && said.add(
        each.id + each.headline.filter(_.isLetter)
      )
    }
    if (advice.callsForAction && warned.size < MostWarned) warned += query.id
    if (news.nonEmpty) {
      query.announced = Some((summary.subject, forecast.seconds))
      log.say(advice)
    }
    val key = s"query-${query.id}"
    val heap = Units.bytes(forecast.forecaster.cluster.heapBytes)
    val row = WorkRow(
      key,
      name = summary.subject,
      plan = Units.count(summary.stages.size.toDouble, "stage"),
      memory = summary.peakBytes.fold("unknown")(peak => s"${Units.bytes(peak)} of $heap"),
      fits = !summary.fits.contains(false),
      predictedSeconds = summary.seconds,
      measuredSeconds = None,
      state = "running",
      job = None,
      query = Some(query.id),
      stages = Nil,
      detail = Some(key)
    )
    query.row = Some(row)
    publisher.explain(new Board.Explained(key, false, news.nonEmpty, () => advice))
    publisher.show(row)
  }

  /** For a query of any length, once it has been forecast. */
  def measured(query: RunningQuery, seconds: Double, hasFailed: Boolean): Unit = for (
    row <- query.row
  )
    publisher.show(
      row.copy(measuredSeconds = Some(seconds), state = if (hasFailed) "failed" else "measured")
    )

  def stopIfRefused(query: RunningQuery): Unit = for (reason <- query.refusal)
    while (!query.jobs.isEmpty) session.sc.cancelJob(query.jobs.poll(), s"because $reason")

  def ended(
      query: RunningQuery,
      execution: QueryExecution,
      seconds: Double,
      hasFailed: Boolean
  ): Unit = {
    val wasForecast = query.isForecast
    if (
      hasFailed && scala.util
        .Try(execution.sparkPlan)
        .isSuccess || !hasFailed && seconds >= LongSeconds
    ) forecast(query, execution)
    for ((subject, predicted) <- query.announced) {
      val outcome = if (hasFailed) "failed after" else "measured"
      Log.warn(
        s"$subject: $outcome ${Units.seconds(seconds)}" + (if (predicted.isNaN) ""
                                                           else
                                                             s", predicted ${Units.seconds(predicted)}")
      )
    }
    if (!hasFailed && session.settings(MpecConf.Learn))
      for (planned <- plannedOf(query, execution)) {
        val fingerprint = Fingerprint(execution.analyzed)
        // A loop of short runs has nothing more to teach.
        if (seconds >= LongSeconds || learned.get(fingerprint).isEmpty) {
          learned(fingerprint) = ()
          val readsCache = planned.plan.exists(_.nodeName.contains("InMemory"))
          val isComparable = query.isAlone && !query.fillsCache && (wasForecast || !readsCache)
          val earlierStages = query.earlierStages.getOrElse(Internals.completedStages(session.sc))
          session.queries.learn(
            planned,
            fingerprint,
            execution.executedPlan,
            seconds,
            earlierStages,
            isComparable
          )
        }
      }
  }

  private def plannedOf(query: RunningQuery, execution: QueryExecution) =
    // A query that Spark cannot analyse has an error of its own.
    if (scala.util.Try(execution.analyzed.isStreaming).getOrElse(true)) None
    else
      Some(
        PlannedQuery.of(execution.sparkSession, execution.sparkPlan, Callers.action(query.stack))
      ).filterNot(_.isCommand)
}

private object QueryLog {
  val MostSaid = 500
  val MostWarned = 5000
  val LongSeconds = 1.0
}
