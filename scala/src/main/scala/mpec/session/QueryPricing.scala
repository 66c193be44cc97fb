package mpec.session

import org.apache.spark.SparkContext

import mpec.conf.MpecConf
import mpec.home.{CorrectionStore, Home, Models, PastQueries}
import mpec.model.{Correction, Observation}
import mpec.observe.CpuProbe
import mpec.query.Rates
import mpec.util.Log

/** The rates of queries at this place, and what finished queries have added to them. */
final class QueryPricing(sc: SparkContext, val environment: Environment) {
  import environment.{home, settings}

  private val place = {
    val site = Models.siteOf(sc.master); s"${sc.master.takeWhile(_ != '[')}|${site.cpu}"
  }

  /** Where `mpec calibrate` puts the rates that it measures here. */
  val ratesFile: String = s"query-rates/${Home.nameFor(place)}.json"

  private lazy val calibrated: Option[Rates] = {
    var found = Option.empty[Rates]
    Log.guarded(s"read ${home.location}/$ratesFile") {
      found = home.read(ratesFile).map(Rates.parse)
    }
    found
  }

  def isCalibrated: Boolean = calibrated.isDefined

  lazy val rates: Rates = calibrated.getOrElse(Rates.embedded.scaledTo(CpuProbe.seconds))

  private lazy val store = Some(settings)
    .filter(_(MpecConf.Learn))
    .map(_ => new CorrectionStore(home, s"queries|$place|${rates.id}"))

  val past: Option[PastQueries] =
    Some(settings).filter(_(MpecConf.Learn)).map(_ => new PastQueries(home, place))

  def correction(seconds: Double): Correction =
    store.fold(Correction())(_.corrections(isMllib = false, seconds))

  def correct(seconds: Double): Double = seconds * correction(seconds).factor

  def narrowing(seconds: Double): Double = correction(seconds).narrowing(rates.range)

  def learn(modelSeconds: Double, seconds: Double): Unit =
    store.foreach(_.learn(Observation(isMllib = false, modelSeconds, seconds)))

  def save(): Unit = {
    store.foreach(_.save())
    past.foreach(_.trim())
  }
}
