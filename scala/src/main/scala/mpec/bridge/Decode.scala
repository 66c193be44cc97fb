package mpec.bridge

import mpec.Shapes
import mpec.convert.FrameOptions
import mpec.cost.{
  Blas,
  BlockSize,
  Cluster,
  CollectCost,
  Kept,
  PcaCost,
  ProjectionCost,
  Request,
  SimilarCost
}
import mpec.messages.{
  CallFields,
  ClusterFields,
  ColumnFields,
  KeptFields,
  PurposeFields,
  RequestFields,
  ShapesFields
}
import mpec.plan.Call
import mpec.query.Action
import mpec.session.{Description, Purpose}
import mpec.util.Language
import mpec.util.Units.GiB

/** From the fields of a request to the types that the rest of the jar takes. */
object Decode {
  def columns(sent: ColumnFields): FrameOptions =
    FrameOptions(sent.id, sent.vector, sent.columns, sent.entries, sent.shape)

  def purpose(sent: PurposeFields): Purpose =
    Purpose(Action.named(sent.action, inPython = true), sent.partitionBy, sent.budgetSeconds)

  def call(sent: CallFields, kept: Option[KeptFields] = None): Call = {
    val search =
      for (pairs <- sent.excludedPairs; wanted <- kept)
        yield SimilarCost.Search(this.kept(wanted), SimilarCost.Omitted(pairs, 0))
    val asked = search
      .orElse(sent.components.map(PcaCost(_)))
      .orElse(Some(ProjectionCost).filter(_ => sent.projects))
    Call(Language.Python, sent.transposed, sent.keywords, asked = asked)
  }

  def kept(sent: KeptFields): Kept = Kept(sent.topK, sent.threshold)

  def shapes(sent: ShapesFields): Shapes = {
    import sent.{density, left, partitions, right, splits}
    Shapes(left, right, sent.block.map(block), partitions, density, splits, sent.kept.map(kept))
  }

  def request(sent: RequestFields): Request =
    Request(sent.operator, sent.block.map(block), sent.splits, sent.partitions)

  /** Spark's defaults fill in the rest. */
  def cluster(sent: ClusterFields, blas: Blas): Cluster = {
    val heap = Cluster.checkHeap(sent.memory)
    val driver = if (sent.local) heap else Cluster.checkHeap(sent.driverMemory.getOrElse(GiB))
    Cluster(sent.executors, sent.cores, heap, driver, blas, sent.local, nodeBytes = sent.nodeMemory)
      .checkNodes(sent.nodeCores)
  }

  def description(sent: ClusterFields): Description =
    Description(sent.blas, sent.gflops, sent.threadsPerCore.map(_.toDouble), sent.networkMbps)

  /** How many copies of a product the driver holds for an action from Python. */
  def driverCopies(isCollected: Boolean): Double =
    if (isCollected) CollectCost.CopiesInPython else 0

  private def block(sizes: Seq[Int]) = BlockSize(sizes(0), sizes(1), sizes(2))
}
