package mpec.rulebook.multiply

import mpec.cost.{Cluster, Heap}
import mpec.rules.{Finding, Rule, Severity}
import mpec.util.Units.{GiB, bytes, count, memorySetting}

object DriverOutOfMemory extends Rule[MultiplyFacts]("driver-out-of-memory") {
  def check(facts: MultiplyFacts): Option[Finding] = when(facts.driverIsTheLimit) {
    import facts.{cluster, current, problem}
    val needed = Heap.overhead(cluster.driverHeapBytes) + current.demand.driverBytes
    val heap = Heap.ladder.find(_ >= 1.25 * needed).filter(_ > cluster.driverHeapBytes)
    val results = Some(current.demand.collectedBytes).filter(_ > cluster.maxResultBytes)
    val conf = heap.map(Cluster.DriverHeapKey -> memorySetting(_)).toMap ++
      results
        .filter(_ => heap.isDefined || needed <= cluster.driverHeapBytes)
        .map(size => "spark.driver.maxResultSize" -> memorySetting(math.ceil(2 * size / GiB) * GiB))
    val settings = conf.map { case (key, value) => s"$key=$value" }.mkString(" and ")
    val isCollected = facts.advisor.occasion.isCollected
    val held =
      if (isCollected)
        s"toLocalMatrix makes several copies of the ${bytes(problem.result.bytes)} product"
      else s"it collects and indexes ${count(problem.left.blocks + problem.right.blocks, "block")}"
    val lighter =
      Seq("mpec.to_numpy(product), which fetches a few blocks at a time").filter(_ => isCollected)
    finding(
      Severity.Error,
      s"$problem will exhaust the driver",
      s"$held: ${bytes(needed)} in a ${bytes(cluster.driverHeapBytes)} heap" +
        results.fold("")(size =>
          s", and ${bytes(size)} of results, past spark.driver.maxResultSize"
        ),
      facts.remedies(
        lighter :+ (if (conf.isEmpty) "larger blocks, or a smaller product" else settings): _*
      ),
      conf
    )
  }
}
