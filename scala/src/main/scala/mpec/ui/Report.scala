package mpec.ui

import scala.xml.Node

import mpec.messages.{FindingWithConf, PagePart, PlotPart}
import mpec.rules.{Finding, Severity}
import mpec.ui.Charts.{Scale, Series}

/** A page of the parts that Python lists, so that every picture is drawn by the same code. */
object Report {

  def apply(title: String, parts: Seq[PagePart]): String = Html.page(title, parts.flatMap(nodes))

  private def nodes(part: PagePart): Seq[Node] = Seq(
    part.heading.map(text => <h2>{text}</h2>),
    part.text.map(text => <p>{text}</p>),
    part.table.map(table => Html.table(table.header, table.rows)),
    part.finding.map(finding),
    part.bars.map(chart =>
      Charts.bars(chart.title, chart.bars.map(bar => (bar.name, bar.length, bar.label)))
    ),
    part.plot.map(plot)
  ).flatten

  private def finding(part: FindingWithConf): Node = {
    val found = part.findingFields
    val (headline, why) = found.message.span(_ != ':')
    val severity = Severity.all.find(_.name == found.severity).get
    Html.finding(Finding(found.id, severity, headline, why.drop(2), found.fix, part.conf.toMap))
  }

  private def plot(part: PlotPart): Node = Charts.plot(
    part.title,
    Scale(part.x, part.log),
    Scale(part.y, part.log),
    part.series.map(each => Series(each.name, each.points, each.style))
  )
}
