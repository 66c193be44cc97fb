package org.apache.spark.mpecshim

import scala.reflect.ClassTag

import org.apache.spark.rdd.{DeterministicLevel, RDD}
import org.apache.spark.{Partition, TaskContext}

/** Its parent, for which it vouches: a recomputed partition has the same elements, or fails. */
final class SameMembers[T: ClassTag](parent: RDD[T]) extends RDD[T](parent) {
  protected def getPartitions: Array[Partition] = firstParent[T].partitions

  def compute(split: Partition, context: TaskContext): Iterator[T] =
    firstParent[T].iterator(split, context)

  override protected def getOutputDeterministicLevel: DeterministicLevel.Value =
    DeterministicLevel.UNORDERED
}
