package mpec.session

import org.apache.spark.SparkContext

import mpec.conf.MpecConf
import mpec.cost.Storage
import mpec.home.{CorrectionStore, Home, Models, MultiplyRecord}
import mpec.plan.Advisor
import mpec.util.Recent

/** Corrects a model's predictions by the multiplies that have finished at this place. */
final class Learning(sc: SparkContext, live: LiveSettings) {
  private val stores = new Recent[(Home, String), CorrectionStore](4)

  def corrected(advisor: Advisor): Advisor =
    storeFor(advisor).fold(advisor)(store => advisor.copy(corrections = store.corrections))

  /** The time of an uncached input is no error of the model's. */
  def learn(run: MultiplyRecord, advisor: Advisor): Unit =
    for {
      lesson <- run.lesson if run.problem.operands.forall(_.storage != Storage.Uncached)
      store <- storeFor(advisor)
    } {
      val observation = advisor.forecast.observation(run.problem, run.plan, lesson.seconds)
      store.learn(observation.copy(isDisturbed = lesson.isDisturbed))
    }

  def save(): Unit = stores.values.foreach(_.save())

  private def storeFor(advisor: Advisor): Option[CorrectionStore] =
    Some(live.environment).filter(_.settings(MpecConf.Learn)).map { environment =>
      val subject =
        s"${Models.siteOf(sc.master)}|${sc.isLocal}|${advisor.cluster.blas.name}|${advisor.model.id}"
      stores.getOrElseUpdate(
        (environment.home, subject),
        new CorrectionStore(environment.home, subject)
      )
    }
}
