package org.apache.spark.mllib.mpecshim

import org.apache.spark.Partitioner
import org.apache.spark.mllib.linalg.distributed.{BlockMatrix, GridPartitioner}

object MllibGrid {

  /** The partitioner that MLlib gives to `left.multiply(right)`. */
  def ofProduct(left: BlockMatrix, right: BlockMatrix): Partitioner = GridPartitioner(
    left.numRowBlocks,
    right.numColBlocks,
    left.blocks.getNumPartitions.max(right.blocks.getNumPartitions).max(1)
  )
}
