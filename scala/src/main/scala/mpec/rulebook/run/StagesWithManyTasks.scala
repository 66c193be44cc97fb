package mpec.rulebook.run

import mpec.rules.{Remedy, Workload}
import mpec.run.{Count, StageRecord}

object StagesWithManyTasks
    extends TaskCountRule("too-many-tasks", "stages run as many tiny tasks") {
  protected def applies(stage: StageRecord, facts: RunFacts): Boolean =
    stage.tasks >= 16L * facts.run.slots && stage.medianTaskMs < 150 &&
      stage.totals(Count.SlotMs) / stage.attempts < 300 &&
      stage.totals.readBytes / stage.tasks < Workload.taskBytes(facts.cluster) / 8

  /** All but the time that tasks had a processor. */
  protected def wastedShare(stage: StageRecord, slots: Int): Double =
    1 - stage.totals(Count.CpuMs).toDouble / slots / stage.ms.max(1)

  protected def remedy(stage: StageRecord, wanted: Long): Remedy =
    Remedy(s"coalesce($wanted) on the data of $stage")
}
