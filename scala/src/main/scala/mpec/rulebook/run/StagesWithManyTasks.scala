package mpec.rulebook.run

import mpec.rules.Workload
import mpec.run.StageRecord

object StagesWithManyTasks
    extends TaskCountRule("too-many-tasks", "stages run as many tiny tasks", "coalesce") {
  protected def applies(stage: StageRecord, facts: RunFacts): Boolean =
    stage.tasks >= 16L * facts.run.slots && stage.medianTaskMs < 150 &&
      stage.totals.readBytes / stage.tasks < Workload.taskBytes(facts.cluster) / 8
}
