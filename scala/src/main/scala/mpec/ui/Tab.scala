package mpec.ui

import scala.xml.Node

import org.apache.spark.SparkContext
import org.apache.spark.mpecshim.UiTab

import mpec.home.MultiplyRecord
import mpec.rules.Finding
import mpec.session.Board
import mpec.util.Json
import mpec.util.Units.{bytes, seconds}

/** The page at `/mpec/` in the Spark UI. */
object Tab {

  def attach(sc: SparkContext, board: Board): Unit =
    UiTab.attach(
      sc,
      "mpec",
      () => Html.fragment(content(board.state)),
      () => Json.render(board.state.toJson)
    )

  private def content(state: Board.State): Seq[Node] = {
    val saved = s"${if (state.savedSeconds < 0) "-" else ""}${seconds(state.savedSeconds.abs)}"
    val findings =
      if (state.findings.isEmpty) Seq(<p>There are none.</p>)
      else Finding.ranked(state.findings).map(Html.finding)
    val kinds = state.explained.reverse.map(_.advice).flatMap { advice =>
      <h3>{advice.subject}</h3> +: advice.explanation.toSeq.flatMap(AdviceView.pictures)
    }
    val header =
      Seq("#", "shape", "operator", "layout", "memory", "predicted", "measured", "stages")
    val rows = state.runs.reverse.zipWithIndex.map { case (run, age) =>
      (state.runCount - age).toString +: cells(run)
    }
    Seq(
      <p>Time saved so far: <b id="mpec-saved">{
        saved
      }</b>, against plain MLlib.</p>,
      <h2>Findings</h2>
    ) ++
      findings ++ Seq(<h2>Plans</h2>).filter(_ => kinds.nonEmpty) ++ kinds ++
      Seq(
        <h2>{s"Multiplies (${state.runCount})"}</h2>,
        <div id="mpec-multiplies">{Html.table(header, rows)}</div>
      )
  }

  /** Links are relative, so they hold behind any proxy. */
  private def cells(run: MultiplyRecord): Seq[Any] = Seq(
    run.problem.toString,
    if (run.tuned) s"mpec's ${run.plan.operator}" else "plain MLlib",
    run.plan.layoutText,
    s"${bytes(run.plan.peakBytes)} of ${bytes(run.cluster.heapBytes)}",
    seconds(run.plan.seconds),
    run.seconds.fold("did not finish")(seconds),
    run.stageIds.map(id => <span><a href={s"../stages/stage/?id=$id&attempt=0"}>{id}</a> </span>)
  )
}
