package mpec.run

import mpec.messages.TaskCounts
import mpec.util.Json

/** What is summed over task attempts. */
object Count extends Enumeration {
  val Tasks = Value
  val FailedTasks = Value
  val OutOfMemoryTasks = Value

  /** From launch to finish: how long the task held its slot. */
  val SlotMs = Value
  val RunMs = Value
  val CpuMs = Value
  val GcMs = Value
  val InputBytes = Value
  val ShuffleReadBytes = Value
  val ShuffleWriteBytes = Value
  val SpilledBytes = Value

  val all: Vector[Value] = values.toVector
}

final class Totals {
  private val amounts = new Array[Long](Count.maxId)

  def apply(count: Count.Value): Long = amounts(count.id)
  def update(count: Count.Value, amount: Long): Unit = amounts(count.id) = amount

  def readBytes: Long = apply(Count.InputBytes) + apply(Count.ShuffleReadBytes)

  def add(more: Totals): Totals = {
    for (at <- amounts.indices) amounts(at) += more.amounts(at)
    this
  }

  def toMessage: TaskCounts = TaskCounts(
    tasks = apply(Count.Tasks),
    failedTasks = apply(Count.FailedTasks),
    outOfMemoryTasks = apply(Count.OutOfMemoryTasks),
    slotMs = apply(Count.SlotMs),
    executorRunMs = apply(Count.RunMs),
    cpuMs = apply(Count.CpuMs),
    gcMs = apply(Count.GcMs),
    inputBytes = apply(Count.InputBytes),
    shuffleReadBytes = apply(Count.ShuffleReadBytes),
    shuffleWriteBytes = apply(Count.ShuffleWriteBytes),
    spilledBytes = apply(Count.SpilledBytes)
  )
}

object Totals {

  /** The message decides the names: each of its fields is given its count's id to show. */
  private val countOf: Map[String, Count.Value] = {
    val ids = new Totals
    for (count <- Count.all) ids(count) = count.id.toLong
    ids.toMessage.fields.collect { case (name, id: Long) => name -> Count(id.toInt) }.toMap
  }

  def of(counts: TaskCounts): Totals = {
    val totals = new Totals
    counts.fields.collect { case (name, amount: Long) => totals(countOf(name)) = amount }
    totals
  }

  /** The history leaves out what is 0. */
  def parse(json: Json): Totals = {
    val totals = new Totals
    for ((name, count) <- countOf; amount <- json.get(name)) totals(count) = amount.long
    totals
  }
}
