package mpec.rulebook

import org.scalatest.funsuite.AnyFunSuite

import mpec.Examples
import mpec.Examples.rules
import mpec.conf.Tunable
import mpec.rulebook.indirect.{IndirectCall, IndirectFacts}
import mpec.rules.{Metrics, Workload}
import mpec.util.Units.{GiB, MiB}

class FrameRulesSuite extends AnyFunSuite {
  private val onCluster = Examples.cluster
  private val calm = Metrics(runMs = 100000, gcMs = 1000, spilledBytes = 0, peakHeapBytes = 0)
  private val healthy =
    Workload(Some(40 * GiB), 160, shuffles = true, adaptive = false, calm, onCluster)
  private def found(work: Workload, id: String) = rules.onDataFrame(work).find(_.id == id)

  private val troubles = Map(
    "partitions-too-large" -> healthy.copy(partitions = 20),
    "too-few-partitions" -> healthy.copy(bytes = Some(GiB), partitions = 4),
    "too-many-partitions" -> healthy.copy(bytes = Some(100 * MiB), partitions = 5000),
    "spill" -> healthy.copy(metrics = calm.copy(spilledBytes = GiB)),
    "gc-pressure" -> healthy.copy(metrics = calm.copy(gcMs = 40000)),
    "memory-unused" -> healthy.copy(cluster = onCluster.withHeap(256 * GiB)),
    "vector-cross-join" -> healthy.copy(crossesVectors = true),
    "pca-driver-memory" -> healthy.copy(width = Some(30000))
  )

  test("a healthy DataFrame has no finding, and every rule has its trouble here") {
    assert(rules.onDataFrame(healthy).isEmpty)
    assert(troubles.keySet == Rules.frame.map(_.id).toSet)
  }

  for ((id, work) <- troubles) test(s"$id is found")(assert(found(work, id).isDefined))

  for (id <- troubles.keys if id.contains("partitions"))
    test(s"the fix for $id leaves none like it") {
      val partitions = found(troubles(id), id).get.conf(Tunable.ShufflePartitions).toInt
      val after = rules.onDataFrame(troubles(id).copy(partitions = partitions))
      assert(!after.exists(_.id.contains("partitions")))
    }

  test("tiny shuffle partitions are no trouble where Spark merges them") {
    val id = "too-many-partitions"
    assert(found(troubles(id).copy(adaptive = true), id).isEmpty)
  }

  test("pressure asks for half as much heap again, unless no node has room") {
    assert(found(troubles("spill"), "spill").get.conf == Map(Tunable.ExecutorMemory -> "24g"))
    val cramped = troubles("spill").copy(cluster = onCluster.copy(nodeBytes = Some(20 * GiB)))
    assert(found(cramped, "spill").get.conf.isEmpty)
  }

  test("PCA is an error where its matrix overflows the driver, and else only named") {
    def ids(width: Option[Double]) =
      rules.onIndirectMultiply(IndirectFacts(IndirectCall.Pca, width, onCluster)).map(_.id)
    assert(ids(Some(30000)) == Seq("row-matrix-out-of-memory"))
    assert(ids(Some(100)) == Seq("hidden-multiply") && ids(None) == Seq("hidden-multiply"))
  }
}
