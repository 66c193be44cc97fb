package mpec.bridge

import org.apache.spark.mllib.linalg.distributed.BlockMatrix
import org.apache.spark.mpecshim.Internals

import mpec.Mpec
import mpec.convert.RandomMatrix
import mpec.cost.{Operand, Problem}
import mpec.home.{Models, Run}
import mpec.model.Features
import mpec.multiply.{Broadcasts, MllibOperator}
import mpec.observe.{Describer, HardwareProbe, Surveys}
import mpec.util.Json

/** The calls that measuring runs make: inputs to multiply, and the cost terms of each plan. */
object Trials {

  def randomMatrix(args: Arguments): BlockMatrix = {
    val json = args.json
    val block = (json("block").items(0).int, json("block").items(1).int)
    val shape = Operand.ofShape(
      json("rows").long,
      json("cols").long,
      block,
      json("partitions").int,
      json("density").double
    )
    RandomMatrix(Mpec.session.sc, shape, json("seed").long, args.flag("scattered"))
  }

  /** A new BlockMatrix has no index of blocks yet, and PySpark's has no splits. */
  def multiplyPlain(args: Arguments): BlockMatrix = {
    def fresh(matrix: BlockMatrix) = MllibOperator.matrix(matrix.blocks, Describer.shapeOf(matrix))
    fresh(args.blockMatrix(0)).multiply(fresh(args.blockMatrix(1)), args.splits)
  }

  /** Makes the next multiply survey and send its inputs again, as the first one must. */
  def forgetInputs(): Unit = {
    Surveys.forget()
    Broadcasts.forget()
    Mpec.session.forgetPlans()
  }

  /** Runs yet to happen: the forced plan, the tuned one, every one, or plain MLlib's. */
  def describe(args: Arguments): Seq[Run] = {
    val session = Mpec.session
    val describer = new Describer(session.sc)
    val (left, right) = describer.both(args.blockMatrix(0), args.blockMatrix(1), exact = true)
    val advisor =
      session.advisor(mayRunProbe = true, describer.otherCachedBytes(left.blocks, right.blocks))
    val problem = Problem(left.operand, right.operand, left.mirrors(right))
    val which = args.json("which").text
    val plans = which match {
      case "plain" => Seq(advisor.pricer.plain(problem, args.splits))
      case "all" => advisor.planner.considered(problem)
      case _ =>
        Seq(args.request.fold(advisor.planner.tuned(problem))(advisor.planner.forced(problem, _)))
    }
    plans.map(plan =>
      Run(problem, advisor.forecast(problem, plan), advisor.cluster, which != "plain", None)
    )
  }

  /** The running cluster, under the names of a table's columns, and where it is. */
  def site(loopback: Boolean): Json.Fields = {
    val session = Mpec.session
    val hardware = HardwareProbe(session.sc, loopback)
    val cluster = session.advisor(mayRunProbe = true).cluster
    val site = Models.siteOf(session.sc.master)
    val columns = Seq(
      "workers" -> cluster.executors,
      "cores" -> cluster.cores,
      "heap_bytes" -> cluster.heapBytes,
      "driver_heap_bytes" -> cluster.driverHeapBytes,
      "local" -> cluster.local,
      "blas" -> cluster.blas.name,
      "blas_gflops" -> cluster.blas.gflops
    )
    Seq(
      "site" -> Json.obj("master" -> site.master, "cpu" -> site.cpu),
      "cluster" -> Json.obj(columns: _*),
      "hardware" -> Json.obj(Features.Hardware.map(name => name -> hardware.get(name)): _*)
    )
  }

  def stageTotals(stageIds: Seq[Int]): Seq[java.util.Map[String, Any]] =
    stageIds.map(id => Json.obj(Internals.stageTotals(Mpec.session.sc, id): _*))
}
