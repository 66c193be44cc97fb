package mpec.observe

import org.apache.spark.SparkContext

import mpec.cost.{Blas, Pace}
import mpec.kernel.Libraries
import mpec.util.{Indices, Json, Log}

/** What one executor is like. `paces` is None unless they were asked for. */
final case class ExecutorSpeeds(
    blas: Blas,
    kernel: Blas,
    processors: Processors,
    paces: Option[PaceProbe.Found]
)

/** Runs the probes on an executor, by a job of one task. */
object ExecutorProbe {

  def apply(sc: SparkContext, withPaces: Boolean): ExecutorSpeeds = {
    // Text, since Kryo may know no other class.
    val reply = Json.parse(new Indices(sc, 1).map(_ => Json.render(here(withPaces))).first())
    reply.get("problem").foreach(problem => Log.warnOnce(s"on an executor, ${problem.text}"))
    def blas(json: Json) = Blas(json("name").text, json("gflops").double, json("source").text)
    ExecutorSpeeds(
      blas(reply("blas")),
      blas(reply("kernel")),
      Processors(reply("threads").double, reply("cores").double),
      reply
        .get("paces")
        .map(json => PaceProbe.Found(Pace.from(json.numbers), reply("steady").boolean))
    )
  }

  private def here(withPaces: Boolean) = {
    val timed = Seq(Libraries.ofMllib, Libraries.own).distinct.map { library =>
      val blas = BlasProbe.here(library, "executor")
      Json.obj("name" -> blas.name, "gflops" -> blas.gflops, "source" -> blas.source)
    }
    val found = if (withPaces) Some(PaceProbe.here()) else None
    Json.obj(
      "blas" -> timed.head,
      "kernel" -> timed.last,
      "problem" -> Libraries.problem,
      "threads" -> Jvm.processors.threads,
      "cores" -> Jvm.processors.cores,
      "paces" -> found.map(each => Json.obj(Pace.named(each.paces): _*)),
      "steady" -> found.map(_.isSteady)
    )
  }
}
