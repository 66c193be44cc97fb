package mpec.session

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.expressions.Attribute

import mpec.MpecException
import mpec.convert.FrameOptions
import mpec.cost.Problem
import mpec.observe.plans._
import mpec.observe.{FrameProfile, FreshPlan, LiveCluster}
import mpec.plan.{Advice, Advisor}
import mpec.query.{Action, Op, QueryForecast, Summarise}
import mpec.rules.Workload
import mpec.util.Units

/** What a DataFrame's rows are for.
  *
  * @param budgetSeconds the time that samples and pilot runs may take
  */
final case class Purpose(
    action: Action = Action.Write,
    partitionBy: Seq[String] = Nil,
    budgetSeconds: Option[Double] = None
) {
  if (partitionBy.nonEmpty && action != Action.Write)
    throw new MpecException(s"partition_by goes with the action write, not with ${action.name}")
  for (seconds <- budgetSeconds if !(seconds > 0))
    throw new MpecException(s"the budget must be more than 0 s, not $seconds")
}

/** Advice on one DataFrame: its query, and the Gram product of the matrix that it holds. */
private[session] final class FrameAdvisor(
    session: Session,
    advisor: Advisor,
    df: DataFrame,
    purpose: Purpose
) {
  private val spark = df.sparkSession
  private val queries = session.queries

  def apply(options: FrameOptions, exact: Boolean): Advice = {
    val profile = new FrameProfile(df, options, exact)
    val fresh = FreshPlan(if (purpose.action == Action.Count) df.groupBy().count() else df)
    val planned = PlannedQuery(
      spark,
      Planned(spark, fresh.optimized, Map.empty),
      purpose.action,
      folders(fresh.optimized.output)
    )
    if (planned.folders.nonEmpty && planned.plan.output.forall(planned.folders.contains))
      throw new MpecException("partition_by names every column, which leaves none to write")
    val reading = Reading(
      spark,
      windows = purpose.budgetSeconds.fold(Reading.UsualWindows)(seconds =>
        if (seconds < 5) Reading.UsualWindows else 4 * Reading.UsualWindows
      ),
      checksFiles = true,
      peeked =
        profile.peekedRdd.getOrElse(Planned.using(spark, Map.empty)(Peeked.of(planned.plan))),
      pilot = purpose.budgetSeconds.map(
        new Pilot(spark, _, planned.plan.collect { case step if UserCode.isIn(step) => step }.size)
      )
    )
    session.listener.await()
    val (plain, reader) =
      queries.forecast(
        planned,
        reading,
        Some(Fingerprint(fresh.analyzed)),
        advisor.cluster,
        advisor.call.language
      )
    val forecast = if (session.settings.queryMode == "auto") tuned(plain, fresh, reading) else plain
    val summary = Summarise(forecast)
    val isResult = purpose.action != Action.Count
    val isMatrix = isResult && profile.isMatrix
    val matrix = profile.matrix(
      summary.rows.filter(_ => isResult),
      name => planned.plan.output.find(_.name == name).flatMap(reader.storedLength),
      forecast.stages.last.pipeline.tasks.count
    )
    val counted = profile.counted.filter(_ => isResult).fold(summary) { rows =>
      summary.copy(rows = Some(rows), bytes = Some(rows * forecast.query.root.output.rowBytes))
    }
    val workload = Workload(
      LiveCluster.metrics(session.sc),
      advisor.cluster,
      matrix.filter(_ => isMatrix).map(_.cols.length),
      fresh.crossesVectors,
      advisor.call.language,
      matrix.exists(_.density < 1)
    )
    advisor
      .assuming(
        reading.assumptions ++ assumptions(forecast) ++ profile.assumptions.filter(_ => isMatrix)
      )
      .dataFrame(
        counted,
        session.environment.rules.onQuery(forecast),
        workload,
        matrix.map(_.inRowOrder).map(each => Problem(each.transpose, each, symmetric = true)),
        isMatrix
      )
  }

  private def tuned(plain: QueryForecast, fresh: FreshPlan, reading: Reading): QueryForecast = {
    val keepsPartitions = purpose.action == Action.Write || purpose.action == Action.Cache
    val isFree = !keepsPartitions && !Dependence.onPartitions(fresh.optimized)
    val found = queries.tune(spark, fresh.optimized, plain, isFree)
    found.reasons.foreach(reason => reading.assume(s"Auto mode gives it $reason."))
    found.forecast
  }

  private def folders(output: Seq[Attribute]): Seq[Attribute] = purpose.partitionBy.map { name =>
    output.find(_.name == name).orElse(output.find(_.name.equalsIgnoreCase(name))).getOrElse {
      throw new MpecException(
        s"partition_by names '$name', but the columns are ${output.take(20).map(_.name).mkString(", ")}"
      )
    }
  }

  private def assumptions(forecast: QueryForecast): Seq[String] = {
    import forecast.{forecaster, modelSeconds, query}
    val guessed =
      query.steps.find(step => step.output.isGuess && !step.output.rows.isNaN).map { step =>
        val where = step.op match {
          case _: Op.Leaf => "scan"
          case _ => if (step.name.isEmpty) "computed columns" else step.name
        }
        s"From the $where of ${step.origin} on, sizes rest on a rule of thumb."
      }
    val factor = forecaster.correct(modelSeconds) / modelSeconds
    Seq(
      guessed.filterNot(_ => forecaster.basis == "history"),
      Some(s"Like earlier queries here, it takes ${Units.percent(factor)} of the model's time.")
        .filter(_ => math.abs(factor - 1) > 0.2 && forecaster.past.isEmpty),
      Some("The executors are as fast as this machine: `mpec calibrate` measures them.").filter(_ =>
        !forecaster.cluster.local && !queries.pricing.isCalibrated
      )
    ).flatten
  }
}
