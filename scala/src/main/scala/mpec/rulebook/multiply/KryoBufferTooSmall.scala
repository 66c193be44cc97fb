package mpec.rulebook.multiply

import mpec.rules.{Finding, Remedy, Rule, Severity}
import mpec.util.Units.{GiB, MiB, bytes, memorySetting}

object KryoBufferTooSmall extends Rule[MultiplyFacts]("kryo-buffer-too-small") {
  private val Key = "spark.kryoserializer.buffer.max"
  private val LargestBuffer = 2 * GiB - MiB

  def check(facts: MultiplyFacts): Option[Finding] = {
    val block = (facts.problem.result +: facts.problem.operands).map(_.blockBytes).max
    facts.cluster.kryoBufferBytes.filter(_ < block).map { buffer =>
      val larger =
        Some(memorySetting((2 * block).min(LargestBuffer))).filter(_ => block < LargestBuffer)
      finding(
        Severity.Info,
        s"a block of ${facts.problem} is too large for Kryo",
        s"a block of ${bytes(block)} overflows its ${bytes(buffer)} buffer as the zero value of an " +
          "aggregate or a foldByKey; shuffles and collects do not use that buffer",
        Remedy.set(larger.map(Key -> _).toMap),
        Remedy("smaller blocks")
      )
    }
  }
}
