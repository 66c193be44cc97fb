package mpec.model

import scala.io.Source

import com.fasterxml.jackson.core.JacksonException

import mpec.MpecException
import mpec.conf.Formats
import mpec.cost.{Blas, Cluster, Pace, Term, Work}
import mpec.util.{Json, Units}

/** Where a model was calibrated.
  *
  * @param master `local` for this machine, or else the cluster's URL
  * @param cpu the driver's processor
  */
final case class Site(master: String, cpu: String, instanceType: Option[String])

/** Turns a plan's cost terms into seconds.
  *
  * @param rates seconds for one unit of each term, in the order of `Term.all`
  * @param range the factors below and above a prediction that hold nine real times in ten
  * @param blas the library that the model was fitted on, assumed where none can be probed
  * @param kernel likewise for mpec's own operators; None in a model fitted where they used `blas`
  * @param predictor what refines the time of a plan once the rates have chosen it
  * @param domain the least and most of some features among the runs that it was fitted to
  * @param defaults what a row of a table leaves out: the cluster and hardware of those runs
  * @param paces those of the machine that it was fitted on; empty if its rates hold only there
  * @param remoteLaunch how much longer a task took to launch on an executor than in local mode
  * @param jitterSeconds what the top of the range needs besides, for pauses that only short runs feel
  */
final case class TimeModel(
    id: String,
    basis: String,
    rates: Vector[Double],
    range: (Double, Double),
    blas: Blas,
    kernel: Option[Blas],
    predictor: Option[Predictor],
    domain: Map[String, (Double, Double)],
    defaults: Option[Json],
    site: Option[Site],
    paces: Pace.Readings,
    remoteLaunch: Double,
    warmUp: WarmUp,
    jitterSeconds: Double
) {
  private val rateArray = rates.toArray

  /** This model with each rate scaled by what the cluster's probes read. */
  def on(cluster: Cluster): TimeModel = if (paces.isEmpty) this
  else {
    val speeds = cluster.speeds
    val usualLaunch = paces.get(Pace.Launch).map { local =>
      local * Pace.ratio(Term.Stages, speeds.paces - Pace.Launch, paces) *
        (if (cluster.local) 1 else remoteLaunch)
    }
    val here = usualLaunch.map(Pace.Launch -> _).toMap ++ speeds.paces
    val scaled = Term.all.map(term => rate(term) * Pace.ratio(term, here, paces))
    copy(rates = scaled, paces = Map.empty)
  }

  /** One that was fitted without them has the cost of shared cores in its rates. */
  def knowsThreads: Boolean =
    basis == "embedded" || defaults.exists(_.get("threads_per_core").isDefined)

  def seconds(work: Work): Double = {
    var total = 0.0
    var term = 0
    while (term < rateArray.length) {
      total += rateArray(term) * work.amounts(term)
      term += 1
    }
    total
  }

  def rate(term: Term.Value): Double = rates(term.id)

  def secondsByKind(amounts: Array[Double]): Seq[(String, Double)] = Term.Kinds.map { kind =>
    kind -> Term.all.filter(Term.kindOf(_) == kind).map(term => amounts(term.id) * rate(term)).sum
  }

  def hardware: Map[String, Double] = defaults.fold(Map.empty[String, Double])(TimeModel.hardwareIn)

  /** The feature furthest outside the domain, and by what factor. */
  def extrapolation(features: Map[String, Double]): Option[Extrapolation] = {
    val outside = for {
      (name, (least, most)) <- domain.toSeq
      value <- features.get(name)
      factor = (value / most).max(least / value) if factor > 1.25
    } yield Extrapolation(name.dropWhile(_ != ':').drop(1), factor, value > most)
    outside.sortBy(_.factor).lastOption
  }
}

final case class Extrapolation(feature: String, factor: Double, isAbove: Boolean) {

  /** The power that a range is raised to: it doubles in width over a thousandfold reach. */
  def widening: Double = 1 + math.log10(factor).min(6) / 3

  override def toString: String = s"$feature is ${Units.number(factor)} times " +
    s"${if (isAbove) "above" else "below"} any that the model was fitted to"
}

object TimeModel {
  lazy val embedded: TimeModel = {
    val source =
      Source.fromInputStream(getClass.getResourceAsStream("/mpec/embedded.json"), "UTF-8")
    try parse(source.mkString, "embedded")
    finally source.close()
  }

  def hardwareIn(row: Json): Map[String, Double] =
    Formats.Hardware.flatMap(name => row.get(name).map(name -> _.double)).toMap

  def parse(text: String, basis: String): TimeModel = {
    val json =
      try Json.parse(text)
      catch { case _: JacksonException => throw new MpecException("it is damaged, or no JSON") }
    if (!json.get("format").exists(_.text == Formats.Model))
      throw new MpecException("it is no mpec multiply model")
    if (json("version").int > Formats.ModelVersion)
      throw new MpecException(s"it has format version ${json("version").int}: upgrade mpec")
    val stated = json("rates").numbers
    val known = Term.all.flatMap(term => stated.get(term.toString))
    if (known.exists(rate => rate < 0 || rate.isInfinite) || known.sum == 0)
      throw new MpecException("its rates are negative, infinite or all zero")
    def usual(term: Term.Value) =
      if (Term.ofLiveInputs(term) && basis != "embedded") embedded.rate(term) else 0.0
    val rates =
      Term.all.map(term =>
        if (Term.exact(term)) 1.0 else stated.getOrElse(term.toString, usual(term))
      )
    val domain = json.get("domain").toSeq.flatMap(_.fields).map(field => field._1 -> span(field._2))
    val site = json.get("site").map { at =>
      Site(at("master").text, at("cpu").text, at.get("instance_type").map(_.text))
    }
    val predictor = json.get("predictor").map(new Predictor(_))
    val id = Integer.toHexString(text.hashCode)
    TimeModel(
      id,
      basis,
      rates,
      span(json("range")),
      library(json("blas")),
      json.get("kernel").map(library),
      predictor,
      domain.toMap,
      json.get("defaults"),
      site,
      Pace.from(json.get("paces").fold(Map.empty[String, Double])(_.numbers)),
      json.get("remote_launch").fold(1.0)(_.double),
      WarmUp(json.get("warm_up").fold(Map.empty[String, Double])(_.numbers)),
      json.get("jitter_seconds").fold(0.0)(_.double.max(0))
    )
  }

  private def library(json: Json): Blas =
    if (json("gflops").double > 0) Blas(json("name").text, json("gflops").double, Blas.Assumed)
    else throw new MpecException("its BLAS speed is not positive")

  private def span(list: Json): (Double, Double) = list.items.map(_.double) match {
    case Vector(least, most) if 0 < least && least <= most => (least, most)
    case _ => throw new MpecException("it has a range that is not two rising, positive numbers")
  }
}
