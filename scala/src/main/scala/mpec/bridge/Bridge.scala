package mpec.bridge

import java.io.ByteArrayOutputStream
import java.nio.charset.StandardCharsets.UTF_8
import java.util.zip.DeflaterOutputStream

import org.apache.spark.{SparkContext, SparkException}

import mpec._
import mpec.convert.{BlockFile, FrameWriter}
import mpec.cost.Kept
import mpec.model.TimeModel
import mpec.multiply.Multiplier
import mpec.plan.{Advice, Advisor}
import mpec.ui.Report
import mpec.util.{Json, Log}

/** The answer to one call: a JSON document, and a JVM object or null. */
final class Reply(json: String, val value: AnyRef) {

  /** py4j writes a long answer in pieces, and TCP then holds the last one back for 40 ms. */
  def deflatedJson: Array[Byte] = {
    val bytes = new ByteArrayOutputStream
    val out = new DeflaterOutputStream(bytes)
    out.write(json.getBytes(UTF_8))
    out.close()
    bytes.toByteArray
  }
}

/** Python's only door into the JVM. It is no public API: it changes together with the package. */
object Bridge {

  /** Raised whenever a call changes, so that a jar from another release is noticed. */
  def protocol(): Int = 1

  def attach(sc: SparkContext): Unit = MpecListener.attach(sc)

  def call(name: String, json: String, objects: java.util.List[AnyRef]): Reply =
    try {
      Log.takeNotices()
      dispatch(name, new Arguments(Json.parse(json), objects))
    } catch {
      case error: MpecException =>
        document(
          "error" -> error.getMessage,
          "will_not_fit" -> error.isInstanceOf[WillNotFitException]
        )
      case MpecsOwn(error) => document("error" -> error.getMessage, "will_not_fit" -> false)
    }

  /** The refusal behind a failed job. */
  private object MpecsOwn {
    def unapply(error: SparkException): Option[Throwable] =
      Option(error.getCause).filter(_.isInstanceOf[MpecException])
  }

  private def dispatch(name: String, args: Arguments): Reply = name match {
    case "advise_shapes" => advice(args.shapes.advise(shapesAdvisor(args)))
    case "advise_product" =>
      val operands = args.operands
      advice(
        consultant(args)
          .product(operands(0), operands(1), args.flag("exact"), args.splits, args.kept)
      )
    case "advise_frame" =>
      val options = args.frameOptions(args.json("operands").items.head)
      val found =
        consultant(args).dataFrame(args.frame(0), options, args.flag("exact"), args.metrics)
      advice(found.copy(assumptions = found.assumptions ++ args.json.get("assumption").map(_.text)))
    case "multiply" => value(Mpec.product(args.operands, args.request))
    case "similar" =>
      val frames = args.frames
      value(
        Mpec.scores(
          frames.head,
          frames.lift(1),
          args.json("metric").text,
          args.kept.getOrElse(Kept(None, None))
        )
      )
    case "multiply_entries" => value(FrameWriter.entries(Mpec.entryProduct(args.operands).entries))
    case "estimate_entries" =>
      val found = Mpec.entryProduct(args.operands).estimate
      document(
        "products" -> math.round(found.products),
        "entries" -> math.round(found.entries),
        "notices" -> Log.takeNotices()
      )
    case "gram" => value(Mpec.gram(args.operands.head.matrix, args.flag("center"), args.request))
    case "to_dataframe" => value(Mpec.toDataFrame(args.blockMatrix(0), args.flag("entries")))
    case "multiply_like_mllib" =>
      val multiplier = new Multiplier(Mpec.session, likeMllib = true)
      value(multiplier.multiply(args.blockMatrix(0), args.blockMatrix(1), None))
    case "to_block_matrix" =>
      val size = args.json.get("block").map(_.items.map(_.int))
      val matrix = args.operands.head.matrix
      value(
        size.fold(Mpec.toBlockMatrix(matrix))(sides =>
          Mpec.toBlockMatrix(matrix, sides(0), sides(1))
        )
      )
    case "random_matrix" => value(Trials.randomMatrix(args))
    case "multiply_plain" => value(Trials.multiplyPlain(args))
    case "forget_inputs" =>
      Trials.forgetInputs()
      document()
    case "describe_runs" => document("runs" -> Trials.describe(args).map(_.toJson))
    case "describe_site" => document(Trials.site(args.flag("loopback")): _*)
    case "stage_totals" =>
      document("stages" -> Trials.stageTotals(args.json("ids").items.map(_.int)))
    case "price_rows" =>
      val model = args.model.getOrElse(TimeModel.embedded)
      val tables = new Tables(model, args.json.get("defaults").orElse(model.defaults))
      document(tables.price(args.json("rows").items, args.flag("features")): _*)
    case "price_machines" => document(Quotes(args, args.environment): _*)
    case "analyze" => document(new RunCalls(args).analyze(): _*)
    case "past_runs" => document(new RunCalls(args).past(): _*)
    case "replay" => document(new RunCalls(args).replay(): _*)
    case "remote_column" =>
      document("column" -> ReportCalls.remoteFrame(args).columnToSample(args.flag("exact")))
    case "advise_remote" => advice(ReportCalls.adviseRemote(args))
    case "findings" => document(ReportCalls.findings(args.json("start").int): _*)
    case "report" => document("html" -> Report(args.json))
    case "diagnose" => document(ReportCalls.diagnose(args): _*)
    case "home" => document(HomeCalls(args): _*)
    case "write_blocks" =>
      BlockFile.write(args.blockMatrix(0), args.json("folder").text)
      document()
  }

  private def shapesAdvisor(args: Arguments): Advisor = {
    val environment = args.environment
    args.cluster(environment.driverBlas).map(environment.advisor(_, master = None)).getOrElse {
      Session.active
        .getOrElse(
          throw new MpecException(
            "with no Spark session, say which cluster: cluster=mpec.Cluster(executors=4, cores=8, memory='16g')"
          )
        )
        .advisor(mayRunProbe = true)
    }
  }

  private def consultant(args: Arguments): Consultant =
    new Consultant(
      Mpec.session,
      live => args.cluster(live.cluster.blas).fold(live)(other => live.copy(cluster = other))
    )

  private def document(fields: (String, Any)*) = new Reply(Json.render(Json.obj(fields: _*)), null)

  private def advice(found: Advice) = document(ReportCalls.advice(found): _*)

  private def value(result: AnyRef) =
    new Reply(Json.render(Json.obj("notices" -> Log.takeNotices())), result)
}
