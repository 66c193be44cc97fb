package mpec.bridge

import java.io.IOException

import org.apache.hadoop.conf.Configuration

import mpec.MpecException
import mpec.conf.{MpecConf, Settings}
import mpec.cost.Container
import mpec.home.{History, Launches, TunedSettings}
import mpec.messages._
import mpec.run.{LogFiles, LogReader, Replay, RestReader, RunRecord}
import mpec.util.Log

/** Runs of whole applications, from event logs, the REST API or the history, with their findings. */
final class RunCalls(caller: Caller) extends RunsProtocol {
  private lazy val environment = caller.ownEnvironment
  private lazy val history = new History(environment.home)

  def analyzeLogs(call: AnalyzeLogs): AnalysedRuns =
    readable(analysed(fromLogs(call.path), call.save))

  def analyzePulled(call: AnalyzePulled): AnalysedRuns =
    readable(analysed(call.runs.map(RestReader(_)), call.save))

  def listPastRuns(call: ListPastRuns): PastRuns = readable {
    val runs = history.runs(call.application)
    val file = TunedSettings.fileFor(call.application)
    PastRuns(analysed(runs, save = false), file, if (runs.isEmpty) history.keys else Nil)
  }

  def replayRun(call: ReplayRun): Seq[Double] = readable {
    val run = history
      .runs(call.application)
      .find(each => each.application.id == call.id && each.application.startMs == call.startMs)
      .getOrElse(throw new MpecException("the best run has just left the history: try again"))
    call.slots.map(new Replay(run).seconds)
  }

  def describeLaunch(call: DescribeLaunch): LaunchFields = readable {
    val conf = call.conf.toMap
    val settings = Settings.of(conf)
    val application = settings(MpecConf.App)
      .orElse(call.script.flatMap(new Launches(environment.home).applicationOf))
      .orElse(conf.get("spark.app.name"))
    LaunchFields(application, settings.pinned(conf))
  }

  def sizeOverhead(call: SizeOverhead): Double = Container.overheadBytes(call.heapBytes)

  private def readable[T](body: => T): T =
    try body
    catch {
      case error @ (_: IOException | _: IllegalArgumentException) =>
        throw new MpecException(Log.cause(error))
    }

  /** In a folder, a file that is no log costs only a notice. */
  private def fromLogs(path: String): Seq[RunRecord] = {
    val logs = new LogFiles(path, new Configuration).logs
    val runs = logs.flatMap { log =>
      try Some(new LogReader(log).read())
      catch {
        case error: MpecException if logs.size > 1 =>
          Log.notice(error.getMessage)
          None
      }
    }
    if (runs.isEmpty) throw new MpecException(s"$path holds no Spark event log")
    runs
  }

  private def analysed(runs: Seq[RunRecord], save: Boolean): AnalysedRuns = {
    if (save) for (run <- runs) {
      environment.home.replace(history.fileFor(run), history.render(run, Nil))
      history.trim(History.keyOf(run))
    }
    AnalysedRuns(runs.map(RunAnalysis(_, environment.rules)), Log.takeNotices())
  }
}
