package mpec.session

import java.util.Locale

import org.apache.spark.SparkContext
import org.apache.spark.mpecshim.Internals
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.mpecshim.SqlInternals

import mpec.blocks.Describer
import mpec.conf.{MpecConf, Settings, Tunable}
import mpec.cost.{Blas, Cluster}
import mpec.observe.LiveCluster
import mpec.observe.plans._
import mpec.query._
import mpec.util.{Language, Recent}

/** Forecasts and tunes the queries of a running application, and learns from those that finish. */
final class LiveQueries(sc: SparkContext, live: LiveSettings) {
  private val pricings = new Recent[Environment, QueryPricing](4)

  /** Spark keeps the compiled code of about this many queries. */
  private val compiled = new Recent[String, Unit](20)
  @volatile private var hasLearned = false

  def pricing: QueryPricing = {
    val environment = live.environment
    pricings.getOrElseUpdate(environment, new QueryPricing(sc, environment))
  }

  def cluster: Cluster = LiveCluster(sc, Blas.untimed(Blas.PlainJava, Blas.Assumed))
    .copy(otherCachedBytes = new Describer(sc).otherCachedBytes())

  /** @param fingerprint None to forecast without the query's history */
  def forecast(
      planned: PlannedQuery,
      reading: Reading,
      fingerprint: Option[String],
      on: Cluster,
      language: Language = live.language
  ): (QueryForecast, PlanReader) = {
    val past = for (name <- fingerprint; store <- pricing.past; run <- store.read(name)) yield run
    val recalling = past.fold(reading) { run =>
      reading.copy(recall = (_, name, estimate) => run.rowRatios.get(name).map(_ * estimate))
    }
    val (query, reader) = planned.read(recalling)
    recalling.assumptions.foreach(reading.assume)
    val basis = if (past.isDefined) "history" else if (reading.pilot.isDefined) "sample" else "plan"
    val timed = past.filter(_.modelSeconds > 0)
    val forecaster =
      QueryForecaster(on, pricing.rates, pricing.correct, timed, basis, pricing.narrowing, language)
    val first = forecaster(query.copy(earlierStages = Internals.completedStages(sc)))
    val isWarm =
      fingerprint.exists(compiled.get(_).isDefined) && timed.forall(_.hasWarmed(first.workSeconds))
    (if (isWarm) forecaster(first.query.copy(isNew = false)) else first, reader)
  }

  /** What `auto` mode makes of a query.
    *
    * @param isFree whether nothing of its outcome depends on partitions; else it is only saved from death
    */
  def tune(
      session: SparkSession,
      plan: LogicalPlan,
      start: QueryForecast,
      isFree: Boolean
  ): Tuned = {
    val conf = SqlInternals.state(session).conf
    val givenUp = Settings.of(conf.getAllConfs)(MpecConf.Override)
    def mayChange(keys: String*) =
      keys.forall(key =>
        !conf.contains(key) || givenUp("all") || givenUp(key.toLowerCase(Locale.ROOT))
      )
    val joins = mayChange(QueryConf.BroadcastBytes, QueryConf.AdaptiveBroadcastBytes)
    val freedom = Freedom(
      rescue = joins,
      broadcasts = isFree && joins,
      hashes = isFree && joins && mayChange("spark.sql.join.preferSortMergeJoin"),
      partitions = isFree && mayChange(
        Tunable.ShufflePartitions,
        "spark.sql.adaptive.coalescePartitions.initialPartitionNum",
        "spark.sql.adaptive.coalescePartitions.enabled"
      ),
      splits = isFree && mayChange(
        QueryConf.SplitBytes,
        "spark.sql.files.minPartitionNum",
        "spark.sql.files.maxPartitionNum"
      )
    )
    def planned(chosen: Map[Long, JoinChoice]) = {
      val found = PlannedQuery.of(session, Planned(session, plan, chosen), start.query.action)
      val read = found.copy(tuning = Tuning(joins = chosen)).read(Reading(session))._1
      start.query.copy(root = read.root, subqueries = read.subqueries)
    }
    new QueryTuner(start.forecaster, freedom, planned).apply(start.query)
  }

  /** @param isComparable whether it had the cores to itself, and filled no cache */
  def learn(
      planned: PlannedQuery,
      fingerprint: String,
      executed: SparkPlan,
      seconds: Double,
      earlierStages: Int,
      isComparable: Boolean
  ): Unit = {
    val isNew = compiled.get(fingerprint).isEmpty
    compiled(fingerprint) = ()
    for (store <- pricing.past) {
      val measured = new Measured(executed)
      val query = planned
        .read(Reading(planned.session, recall = measured))
        ._1
        .copy(isNew = isNew, earlierStages = earlierStages)
      val model = QueryForecaster(cluster, pricing.rates)(query)
      val isTimed = isComparable && !model.modelSeconds.isNaN
      val (modelSeconds, workSeconds) =
        if (isTimed) (model.modelSeconds, model.workSeconds) else (0.0, 0.0)
      store.write(fingerprint, PastRun(measured.ratios, seconds, modelSeconds, workSeconds))
      hasLearned = true
      if (isTimed && query.coldness < 0.1 && !planned.plan.exists(UserCode.isIn))
        pricing.learn(modelSeconds, seconds)
    }
  }

  def save(): Unit = if (hasLearned) pricings.values.foreach(_.save())
}
