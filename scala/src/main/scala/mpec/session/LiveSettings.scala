package mpec.session

import org.apache.spark.SparkContext
import org.apache.spark.sql.SparkSession

import mpec.conf.Settings
import mpec.util.Language

/** A context's settings, which `spark.conf.set` may change while it runs. */
final class LiveSettings(sc: SparkContext) {
  val atStart: Map[String, String] = sc.getConf.getAll.toMap

  val language: Language = Language.ofApplication(atStart)

  @volatile private var current = new Environment(Settings.of(atStart), sc.hadoopConfiguration)

  def environment: Environment = current

  def refresh(): Unit = {
    val sqlSession = SparkSession.getActiveSession.orElse(SparkSession.getDefaultSession)
    val changed =
      sqlSession.filter(_.sparkContext eq sc).fold(Map.empty[String, String])(_.conf.getAll)
    val latest = Settings.of(atStart ++ changed)
    if (latest != current.settings) current = new Environment(latest, sc.hadoopConfiguration)
  }
}
