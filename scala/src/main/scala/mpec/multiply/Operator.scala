package mpec.multiply

import org.apache.spark.rdd.RDD

import mpec.cost._
import mpec.kernel.{Block, Output}
import mpec.observe.Survey

/** One side of a multiply. `survey` is None for blocks that were just re-blocked. */
final case class Input(blocks: RDD[Block], survey: Option[Survey])

/** A multiply whose inputs are in the choice's blocks. Tasks must not capture it.
  *
  * @param runsOnce whether a shuffle keeps the product, so that only a failure repeats the work
  */
final case class Job(
    left: Input,
    right: Input,
    problem: Problem,
    choice: Choice,
    cluster: Cluster,
    output: Output,
    runsOnce: Boolean
) {
  def side(isRight: Boolean): Input = if (isRight) right else left
}

/** The run of a physical operator. Its cost and memory model is in `mpec.cost`. */
trait Operator {
  def run(job: Job): RDD[Block]
}

object Operator {
  val byName: Map[String, Operator] = OperatorCost.all.collect {
    case cost: BroadcastCost => cost.name -> new BroadcastOperator(cost)
    case cost: GridCost => cost.name -> new GridOperator(cost)
    case InnerSplitCost => InnerSplitCost.name -> InnerSplitOperator
    case SharedCost => SharedCost.name -> SharedOperator
    case MllibCost => MllibCost.name -> MllibOperator
  }.toMap
}
