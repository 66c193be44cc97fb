package mpec.plan

import org.scalatest.funsuite.AnyFunSuite

import mpec.Examples.{advisor, cluster, laptop, problem}
import mpec.cost._
import mpec.model.{TimeModel, Warmth}

class SpeedsSuite extends AnyFunSuite {
  private val embedded = TimeModel.embedded

  private def changed(paces: Pace.Readings): Set[Term.Value] = {
    val scaled = embedded.on(laptop.withSpeeds(Speeds(paces = paces)))
    Term.all
      .filter(term =>
        math.abs(scaled.rate(term) - embedded.rate(term)) > 1e-6 * embedded.rate(term)
      )
      .toSet
  }

  private def slower(pace: Pace.Value) = Map(pace -> 3 * embedded.paces(pace))

  test("the embedded model has a reading of every pace, and each of them prices some term") {
    assert(embedded.paces.keySet == Pace.values.toSet)
    assert(changed(embedded.paces).isEmpty)
    for (pace <- Pace.values) assert(changed(slower(pace)).nonEmpty, pace)
  }

  test("a slow serializer slows MLlib's shuffle, and not ours") {
    val terms = changed(embedded.paces ++ slower(Pace.Serialization))
    assert(terms == Set(Term.ObjectShuffleBytes, Term.DeserializedBytes))
  }

  test("what tasks show of the shuffle stands in for a probe, and counts half beside one") {
    def ratio(paces: Pace.Readings) = Pace.ratio(Term.ObjectShuffleBytes, paces, embedded.paces)
    assert(math.abs(ratio(slower(Pace.Writing)) - 3) < 1e-9)
    assert(math.abs(ratio(embedded.paces ++ slower(Pace.Writing)) - math.sqrt(3)) < 1e-9)
  }

  test("two threads to a core slow a full cluster, and not a single task") {
    def slowdown(product: Problem) = {
      val paired = cluster.withSpeeds(Speeds(threadsPerCore = 2))
      advisor(paired).pricer.plain(product, 1).seconds / advisor(cluster).pricer
        .plain(product, 1)
        .seconds
    }
    assert(slowdown(problem(32000, 4000, 32000, 1000, 1024)) > 1.8)
    assert(slowdown(problem(1000, 1000, 1000, 1000, 1)) == 1)
  }

  test("a cold JVM adds to the first multiply, and makes no small one a warning") {
    def advice(warmth: Warmth) =
      advisor(laptop).copy(warmth = Some(warmth)).multiply(problem(400, 400, 400, 100))
    val (cold, warm) = (advice(Warmth()), advice(Warmth(20, 20, true, true)))
    assert(warm.current.warmUpSeconds == 0 && cold.current.warmUpSeconds > 0.5)
    assert(
      math.abs(cold.current.seconds - cold.current.warmUpSeconds - warm.current.seconds) < 1e-9
    )
    assert(!cold.callsForAction)
    assert(
      advisor(laptop)
        .multiply(problem(400, 400, 400, 100))
        .assumptions
        .exists(_.contains("first multiply"))
    )
  }

  test("the parallel collector leaves less room") {
    def peak(name: String) =
      advisor(laptop.withSpeeds(Speeds(collector = Collector(name)))).pricer
        .plain(problem(2000, 2000, 2000, 1000), 1)
        .peakBytes
    assert(peak("Parallel") > peak(Collector.G1) + 0.05 * laptop.heapBytes)
  }
}
