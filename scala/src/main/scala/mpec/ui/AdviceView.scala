package mpec.ui

import mpec.messages.{
  BarFields,
  BarsPart,
  PagePart,
  PlotPart,
  SeriesFields,
  VerdictPart,
  WorkDetail
}
import mpec.plan.{Advice, Explanation, Plan}
import mpec.query.QuerySummary
import mpec.rules.{Finding, Severity}
import mpec.util.Units.{bytes, range, seconds, whole}

/** What a notebook and the tab show of one piece of advice. */
object AdviceView {
  private val MostStages = 30
  private val MostBars = 6

  def apply(advice: Advice): Seq[PagePart] =
    verdict(advice.verdict, advice.findings) +: body(advice)

  def detail(key: String, advice: Advice): WorkDetail =
    WorkDetail(key, advice.subject, marked(advice.verdict, advice.findings), body(advice))

  def verdict(text: String, findings: Seq[Finding]): PagePart =
    PagePart(verdict = Some(marked(text, findings)))

  def finding(found: Finding): PagePart = PagePart(finding = Some(found.toMessage))

  def marked(text: String, findings: Seq[Finding]): VerdictPart =
    VerdictPart(text, findings.headOption.fold[Severity](Severity.Info)(_.severity).name)

  private def body(advice: Advice): Seq[PagePart] = {
    val (urgent, notes) = advice.findings.partition(_.callsForAction)
    urgent.map(finding) ++ advice.query.toSeq.flatMap(ofQuery) ++
      advice.shown.toSeq.flatMap { product =>
        Seq(PagePart(text = Some(s"${advice.productTitle}:"))).filter(_ =>
          advice.query.isDefined
        ) ++ ofProduct(product)
      } ++ notes.map(finding) :+ PagePart(assumed = Some(advice.assumptions))
  }

  private def bars(title: String, all: Seq[BarFields]) =
    Seq(PagePart(bars = Some(BarsPart(title, all)))).filter(_ => all.nonEmpty)

  private def ofQuery(query: QuerySummary): Seq[PagePart] = {
    def cell(figure: Option[Double], spell: Double => String) = figure.fold("unknown")(spell)
    val named = query.stages.zipWithIndex.map { case (stage, at) =>
      (s"${at + 1}. ${stage.steps}", stage)
    }
    val longest = named.sortBy(-_._2.seconds.getOrElse(Double.MaxValue)).take(MostStages).toSet
    val rows = named.filter(longest).map { case (name, stage) =>
      Seq(
        name,
        cell(stage.tasks, whole),
        cell(stage.rows, whole),
        cell(stage.seconds, seconds)
      ) ++
        Seq(stage.shuffleBytes, stage.spillBytes, stage.peakBytes).map(cell(_, bytes))
    }
    def largest(figures: Seq[(String, Option[Double])], spell: Double => String) = figures
      .collect { case (name, Some(amount)) => BarFields(name, amount, spell(amount), "") }
      .sortBy(-_.length)
      .take(MostBars)
    val memory = named.map(each => each._1 -> each._2.peakBytes) ++
      Seq(
        "the driver" -> query.driverPeakBytes,
        "a Python worker" -> query.pythonPeakBytes.filter(_ > 0)
      )
    val table =
      Parts.table(Seq("stage", "tasks", "rows", "time", "shuffle", "spill", "memory"), rows)
    PagePart(text = Some(s"${query.sizes.capitalize}.")) +: (Seq(table).filter(_ =>
      rows.nonEmpty
    ) ++
      bars(
        "Where the time goes",
        largest(named.map(each => each._1 -> each._2.seconds), seconds)
      ) ++
      bars("Where the memory goes", largest(memory, bytes)))
  }

  private def ofProduct(explained: Explanation): Seq[PagePart] = {
    import explained.{advisor, routes}
    def mark(plan: Plan) = if (plan.fits) "" else "error"
    val rows = routes.map { route =>
      import route.plan
      val time = if (plan.fits) range(plan.seconds, plan.secondsRange) else "does not fit"
      Seq(route.label, time, bytes(plan.peakBytes), bytes(plan.demand.shuffleBytes), route.how)
    }
    val time = for {
      route <- routes if route.plan.fits
      (kind, spent) <- explained.breakdown(route.plan) if spent >= 0.02 * route.plan.seconds
    } yield BarFields(s"${route.label}: $kind", spent, seconds(spent), "")
    val heap = advisor.cluster.heapBytes
    val memory = routes.map(route =>
      BarFields(route.label, route.plan.peakBytes, bytes(route.plan.peakBytes), mark(route.plan))
    ) :+
      BarFields("the heap", heap, bytes(heap), "limit")
    Parts.table(
      Seq("plan", "predicted", "memory", "shuffle", "how"),
      rows,
      at => mark(routes(at).plan)
    ) +:
      (bars("Where the time goes", time) ++ bars("Memory of one executor", memory) ++ byBlockSize(
        explained
      ))
  }

  /** Only for one who may stay with MLlib. */
  private def byBlockSize(explained: Explanation): Seq[PagePart] = {
    import explained.plans.{current, problem}
    val isOfUse =
      !explained.advisor.call.isTuned && explained.advisor.call
        .only(problem)
        .isEmpty && !problem.isTooSparseForBlocks
    if (!isOfUse || explained.byBlockSize.size < 2) Nil
    else {
      val asItIs =
        SeriesFields("as it is", "mark", Seq((explained.sizeOf(current), current.seconds)), Nil)
      val series =
        SeriesFields("best that fits", "line", explained.byBlockSize, Nil) +: Seq(asItIs).filter(
          _ => current.fits
        )
      Seq(
        PagePart(plot =
          Some(
            PlotPart(
              "MLlib's time against block size",
              "longest side of a block",
              "seconds",
              log = true,
              series
            )
          )
        )
      )
    }
  }
}
