package mpec.rulebook.cluster

import mpec.cost.Blas
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units

object SlowBlas extends Rule[ClusterFacts]("slow-blas") {

  /** An optimised library is faster than this on any server core; the reference one is not. */
  private val LeastNativeGflops = 8.0

  private val Install = "apt-get install libopenblas0-pthread on every node"
  private val VectorFlag = "--add-modules=jdk.incubator.vector"

  def check(facts: ClusterFacts): Option[Finding] = {
    val blas = facts.cluster.blas
    when(blas.source != Blas.Assumed && (!blas.native || blas.gflops < LeastNativeGflops)) {
      val role = if (facts.cluster.local) "driver" else "executor"
      val (library, fix) = blas.name match {
        case Blas.Native => ("an unoptimised native library", Install)
        case Blas.VectorApi => ("the JVM's Vector API", Install)
        case _ =>
          (
            "plain Java",
            s"$Install; or, on Java 17, --conf spark.$role.extraJavaOptions=$VectorFlag"
          )
      }
      val speed = if (blas.isTimed) s", at ${Units.number(blas.gflops)} GFLOPS a core" else ""
      finding(
        if (blas.name == Blas.VectorApi) Severity.Info else Severity.Warning,
        "BLAS is slow",
        s"on the ${blas.source} it is $library$speed",
        fix
      )
    }
  }
}
