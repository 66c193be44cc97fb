package org.apache.spark.sql.mpecshim

import org.apache.spark.TaskContext
import org.apache.spark.mpecshim.ClassicSession
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, ReturnAnswer}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.exchange.EnsureRequirements
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd
import org.apache.spark.sql.execution.{ColumnarRule, QueryExecution, SparkPlan}
import org.apache.spark.sql.internal.{SQLConf, SessionState}
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.sql.{DataFrame, SparkSession, SparkSessionExtensions}
import org.apache.spark.storage.mpecshim.BlockLocks

/** Spark SQL's private API. Its plan nodes gain fields from release to release, so mpec reads them
  * by accessor and changes them with `replacing`, never by pattern or `copy`.
  */
object SqlInternals {
  private def classic(session: SparkSession) = session.asInstanceOf[ClassicSession]

  def state(session: SparkSession): SessionState = classic(session).sessionState

  def extensions(session: SparkSession): SparkSessionExtensions = classic(session).extensions

  def within[T](session: SparkSession)(body: => T): T = classic(session).withActive(body)

  /** A session like this one, but for one setting. */
  def copyWith(session: SparkSession, key: String, value: String): SparkSession = {
    val copy = classic(session).cloneSession()
    copy.conf.set(key, value)
    copy
  }

  def physical(session: SparkSession, plan: LogicalPlan): SparkPlan =
    state(session).planner.plan(ReturnAnswer(plan)).next()

  /** With the shuffles, broadcasts and sorts that its operators need. */
  def withExchanges(plan: SparkPlan): SparkPlan = EnsureRequirements().apply(plan)

  def replacing[T <: TreeNode[T]](node: T)(change: PartialFunction[Any, AnyRef]): T =
    node.makeCopy(
      node.productIterator
        .map(change.applyOrElse(_, (same: Any) => same.asInstanceOf[AnyRef]))
        .toArray
    )

  def frameOf(session: SparkSession, rows: RDD[InternalRow], schema: StructType): DataFrame =
    classic(session).internalCreateDataFrame(rows, schema, false)

  /** A leaf that gives these rows under these columns' ids. */
  def scanOf(session: SparkSession, output: Seq[Attribute], rows: RDD[InternalRow]): SparkPlan = {
    val schema = StructType(output.map(column => StructField(column.name, column.dataType)))
    val scan = physical(
      session,
      classic(session).internalCreateDataFrame(rows, schema, false).queryExecution.analyzed
    )
    replacing(scan) { case columns: Seq[_] if columns == scan.output && output.nonEmpty => output }
  }

  /** Spark's file readers close their files only when a task ends. */
  def asTask[T](session: SparkSession)(body: => T): T =
    SQLConf.withExistingConf(state(session).conf) {
      val task = TaskContext.empty()
      // Under the driver's own id, so that its locks on blocks are no real task's.
      set(task, "taskAttemptId", Long.box(BlockLocks.DriverTaskId))
      TaskContext.setTaskContext(task)
      try body
      finally
        try task.markTaskCompleted(None)
        finally TaskContext.unset()
    }

  def execution(end: SparkListenerSQLExecutionEnd): Option[QueryExecution] = Option(end.qe)

  def hasFailed(end: SparkListenerSQLExecutionEnd): Boolean =
    end.executionFailure.isDefined || end.errorMessage.exists(_.nonEmpty)

  /** A session reads these two kinds of rule from its extensions only once, when it is first used. */
  def addRulesLate(session: SparkSession, adaptive: Rule[SparkPlan], plain: ColumnarRule): Unit = {
    val own = state(session)
    set(
      own.adaptiveRulesHolder,
      "queryStagePrepRules",
      own.adaptiveRulesHolder.queryStagePrepRules :+ adaptive
    )
    set(own, "columnarRules", own.columnarRules :+ plain)
  }

  private def set(owner: AnyRef, name: String, value: AnyRef): Unit = {
    val field = owner.getClass.getDeclaredField(name)
    field.setAccessible(true)
    field.set(owner, value)
  }
}
