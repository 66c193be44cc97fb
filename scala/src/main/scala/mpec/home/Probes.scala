package mpec.home

import java.util.concurrent.TimeUnit

import scala.util.Try

import mpec.cost.{Blas, Pace}
import mpec.observe.Processors
import mpec.util.Json

/** Probes remembered in home, one file for each kind of machine and of probe. */
final class Probes(home: Home) {
  import Probes._

  def recall(machine: String, source: String): Option[Blas] =
    read(machine)(json => Blas(json("library").text, json("gflops").double, source))
      .filter(_.isTimed)

  def remember(machine: String, blas: Blas): Blas = {
    if (blas.source != Blas.Assumed)
      write(machine, "mpec-blas-probe", "library" -> blas.name, "gflops" -> blas.gflops)
    blas
  }

  /** With the processors that they were timed on, where those are another machine's. */
  def recallPaces(machine: String): Option[(Pace.Readings, Option[Processors])] =
    read(s"$machine|paces") { json =>
      val processors =
        json.get("processors").map(at => Processors(at("threads").double, at("cores").double))
      (Pace.from(json("paces").numbers), processors)
    }

  def rememberPaces(
      machine: String,
      paces: Pace.Readings,
      processors: Option[Processors] = None
  ): Unit =
    write(
      s"$machine|paces",
      "mpec-pace-probe",
      "paces" -> Json.obj(Pace.named(paces): _*),
      "processors" -> processors.map(at => Json.obj("threads" -> at.threads, "cores" -> at.cores))
    )

  /** A probe that is damaged, old or from a newer release is simply taken again. */
  private def read[T](machine: String)(parse: Json => T): Option[T] = Try {
    home
      .read(file(machine))
      .map(Json.parse)
      .filter(json => json("version").int == Version && age(json) < Lifetime)
      .map(parse)
  }.toOption.flatten

  private def write(machine: String, format: String, fields: (String, Any)*): Unit = {
    val all = Seq("format" -> format, "version" -> Version) ++ fields :+ ("time_ms" -> System
      .currentTimeMillis())
    home.write(file(machine), Json.render(Json.obj(all: _*)))
  }
}

object Probes {
  private val Version = 1

  /** Executors can change libraries unseen. */
  private val Lifetime = TimeUnit.DAYS.toMillis(7)

  private def age(json: Json) = System.currentTimeMillis() - json("time_ms").long
  private def file(machine: String) = s"probes/${Home.nameFor(machine)}.json"
}
