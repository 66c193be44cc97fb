package mpec.session

import java.util.Locale

import mpec.MpecException
import mpec.cost.{Blas, Cluster, Pace, Speeds}
import mpec.model.TimeModel

/** What a user says of a cluster that is not at hand, beside its size.
  *
  * @param blas the name of the library that MLlib calls there
  * @param gflops its speed on one core
  */
final case class Description(
    blas: Option[String] = None,
    gflops: Option[Double] = None,
    threadsPerCore: Option[Double] = None,
    networkMbps: Option[Double] = None
) {
  import Description._

  /** `cluster` with these speeds, and for the rest, those of the machine that is at hand. */
  def applyTo(cluster: Cluster, kernel: Blas, paces: Pace.Readings): Cluster = {
    val name = blas.map(libraryNamed).orElse(gflops.map(_ => Blas.Native))
    val stated = name.map(found =>
      Blas(found, gflops.getOrElse(usualGflops(found, cluster.blas, kernel)), Source)
    )
    // A speed that was stated for a native library says what the processor can do.
    val own = stated
      .filter(_.native && gflops.isDefined)
      .fold(kernel)(at => kernel.copy(gflops = at.gflops))
    val threads = threadsPerCore.fold(1.0)(Speeds.threadsPerCore(cluster.cores, _))
    cluster
      .copy(blas = stated.getOrElse(cluster.blas))
      .withSpeeds(Speeds(Some(own), networkMbps, paces - Pace.Launch, threads))
  }
}

object Description {
  val Source = "cluster"

  private val Names = Map(
    Blas.Native -> Seq("openblas", "mkl", "blis"),
    Blas.Bundled -> Nil,
    Blas.VectorApi -> Seq("jvm"),
    Blas.PlainJava -> Seq("f2j")
  )

  private def libraryNamed(stated: String): String = {
    val word = stated.trim.toLowerCase(Locale.ROOT)
    Names
      .collectFirst { case (name, others) if name == word || others.contains(word) => name }
      .getOrElse {
        throw new MpecException(
          s"blas is '$stated'; it takes native, bundled, vector or java, or a number of GFLOPS"
        )
      }
  }

  private def usualGflops(name: String, here: Blas, kernel: Blas): Double = {
    val embedded = TimeModel.embedded
    val native = Some(kernel).filter(_.native).orElse(embedded.kernel).fold(here.gflops)(_.gflops)
    if (name == here.name) here.gflops
    else if (Blas.isNative(name)) native
    else Blas.UsualGflops(name)
  }
}
