package mpec.rulebook.query

import mpec.query.{Action, Counts, Op, QueryForecast, Term}
import mpec.rules.{Finding, Remedy, Rule, Severity}
import mpec.util.Language
import mpec.util.Units.{MiB, bytes, count, roughly}

private object SmallFiles {
  def are(files: Double, totalBytes: Double): Boolean = files >= 500 && totalBytes / files < MiB

  /** To open them, once. */
  def seconds(files: Double, forecast: QueryForecast): Double =
    forecast.priced(Counts(Term.WrittenFile -> files)) / forecast.forecaster.cluster.slots

  def wanted(totalBytes: Double, forecast: QueryForecast): Long =
    math.ceil(totalBytes / (128 * MiB)).toLong.max(forecast.forecaster.cluster.slots.toLong.min(8))
}

object SmallFilesRead extends Rule[QueryForecast]("small-files-read") {
  def check(forecast: QueryForecast): Option[Finding] =
    forecast.query.steps.map(_.op).collectFirst {
      case files: Op.Files
          if SmallFiles.are(files.sizes.length.toDouble, files.sizes.sum.toDouble) =>
        val total = files.sizes.sum.toDouble
        finding(
          Severity.Warning,
          s"${files.table} is read from ${count(files.sizes.length.toDouble, "small file")}",
          s"they average ${bytes(total / files.sizes.length)}, so opening them takes longer than reading them",
          Remedy(
            s"write the table again with .repartition(${SmallFiles.wanted(total, forecast)}), and read that"
          )
        ).costing(SmallFiles.seconds(files.sizes.length.toDouble, forecast))
    }
}

object SmallFilesWritten extends Rule[QueryForecast]("small-files-written") {
  def check(forecast: QueryForecast): Option[Finding] = {
    import forecast.{files, query}
    val total = query.root.output.rows * query.root.output.packedBytes
    // Tiny tasks leave tiny files, and fewer of them mend both.
    def isOfTinyTasks = query.folders.isEmpty && TinyTasks.check(forecast).isDefined
    when(query.action == Action.Write && SmallFiles.are(files, total) && !isOfTinyTasks) {
      val fix = query.folders match {
        case Some(folders) if SmallFiles.are(folders.count, total) =>
          Remedy(
            s"partition by a column with fewer values than $folders, which has about ${roughly(folders.count, "value")}"
          )
        case Some(folders) =>
          repartition(folders.names.map(column(_, forecast.forecaster.language)).mkString(", "))
        case None => repartition(SmallFiles.wanted(total, forecast).toString)
      }
      finding(
        Severity.Warning,
        s"the write of ${query.origin} leaves about ${roughly(files, "small file")}",
        s"each task writes one${query.folders.fold("")(" for each value of " + _)}, of about ${bytes(total / files)}",
        fix
      ).costing(SmallFiles.seconds(files, forecast))
    }
  }

  private def repartition(by: String) =
    Remedy(s"df.repartition($by) before the write", code = Some(s"df = df.repartition($by)"))

  private def column(name: String, language: Language) = {
    val text = Language.literal(if (name.matches("\\w+")) name else s"`${name.replace("`", "``")}`")
    language.pick(text, s"df($text)")
  }
}
