package mpec.bridge

import mpec.messages.{RenderPage, SpellAmounts, ViewsProtocol}
import mpec.ui.Report
import mpec.util.Units

object ViewCalls extends ViewsProtocol {
  def renderPage(call: RenderPage): String = Report(call.title, call.parts)

  def spellAmounts(call: SpellAmounts): Seq[String] = call.kind match {
    case "seconds" => call.amounts.map(Units.seconds)
    case "bytes" => call.amounts.map(Units.bytes)
    case "setting" => call.amounts.map(Units.memorySetting)
  }
}
