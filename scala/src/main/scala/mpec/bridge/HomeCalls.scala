package mpec.bridge

import mpec.cost.Cluster
import mpec.kernel.Libraries
import mpec.messages.{
  BlasFields,
  CheckWritable,
  DescribeSetUp,
  HomeProtocol,
  LocateFile,
  ReadFile,
  SetUp,
  UseSettings,
  WriteFile
}
import mpec.observe.BlasProbe
import mpec.plan.Call
import mpec.util.Language
import mpec.rulebook.multiply.SlowBlas
import mpec.{MpecException, Shapes}
import mpec.util.Units.GiB

final class HomeCalls(caller: Caller) extends HomeProtocol {
  private lazy val environment = caller.ownEnvironment
  private def home = environment.home

  def useSettings(call: UseSettings): Unit = { sys.props ++= call.conf; () }

  def locateFile(call: LocateFile): String = s"${home.location}/${call.name}"

  def readFile(call: ReadFile): Option[String] = trying("read", call.name)(home.read(call.name))

  def writeFile(call: WriteFile): Unit = trying("write", call.name) {
    home.replace(call.name, call.text)
    environment.models.refresh()
  }

  def checkWritable(call: CheckWritable): Unit = trying("write", "writable") {
    home.replace("writable", "")
    home.delete("writable")
  }

  private val AnyProduct = Shapes((2000L, 2000L), (2000L, 2000L))

  def describeSetUp(call: DescribeSetUp): SetUp = {
    val blas = environment.driverBlas.copy(source = "driver")
    val problem = Libraries.problem
    val kernel = BlasProbe.here(Libraries.own, "driver")
    val cluster = Cluster(1, 1, GiB, GiB, blas, local = true).withKernel(kernel)
    val advisor = environment.advisor(cluster, Some("local"))
    val findings = advisor
      .copy(call = Call(Language.Python))
      .multiply(AnyProduct.problem(cluster))
      .findings
      .filter(_.id == SlowBlas.id)
      .map(_.toMessage)
    SetUp(
      blas.name,
      blas.gflops,
      BlasFields(kernel.name, kernel.gflops),
      problem,
      advisor.model.basis,
      advisor.assumptions,
      findings
    )
  }

  private def trying[T](verb: String, name: String)(body: => T): T =
    try Caller.readable(body)
    catch {
      case error: MpecException =>
        throw new MpecException(s"cannot $verb ${home.location}/$name: ${error.getMessage}")
    }
}
