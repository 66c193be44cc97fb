package mpec.rulebook.run

import mpec.run.StageRecord

object StagesWithFewTasks
    extends TaskCountRule("too-few-tasks", "stages leave cores idle", "repartition") {
  protected def applies(stage: StageRecord, facts: RunFacts): Boolean =
    stage.tasks <= facts.run.slots / 2 && stage.medianTaskMs >= 200
}
