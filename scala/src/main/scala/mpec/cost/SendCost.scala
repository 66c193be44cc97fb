package mpec.cost

/** The price of giving every task the whole of a matrix. */
object SendCost {

  def demand(sent: Operand, work: Work): Demand = {
    val cluster = work.cluster
    val objects = Heap.held(sent, 1, cluster.heapBytes)
    if (cluster.local) {
      if (sent.storage != Storage.Memory) work.scan(sent)
      work.serial(Term.Records, sent.blocks)
      Demand(0, 0, 0, objects * Cache.copiedShare(sent), storedBytes = sent.bytes)
    } else {
      work.scan(sent)
      work.serial(Term.BroadcastBytes, sent.bytes)
      // It exists as objects and as bytes; while it is collected, three times more in part.
      val taskResult = sent.bytes * sent.largestPartitionShare
      val collecting = 3 * taskResult * cluster.tasksAtOnce(sent.partitions.toDouble)
      Demand(
        tasks = 0,
        shuffleBytes = 0,
        taskBytes = (objects + sent.bytes).max(collecting),
        driverBytes = objects + sent.bytes + 2 * taskResult,
        collectedBytes = sent.bytes * 1.01,
        taskResultBytes = taskResult * 1.01,
        storedBytes = sent.bytes
      )
    }
  }
}
