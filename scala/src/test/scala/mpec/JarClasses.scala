package mpec

import com.tngtech.archunit.core.domain.{JavaClass, JavaClasses}
import com.tngtech.archunit.core.importer.ClassFileImporter

/** The compiled classes of the jar, without those of the tests. */
object JarClasses {
  private lazy val imported: JavaClasses = new ClassFileImporter()
    .importUrl(classOf[MpecException].getProtectionDomain.getCodeSource.getLocation)

  lazy val all: Seq[JavaClass] = imported.toArray(Array.empty[JavaClass]).toSeq

  def usedBy(user: JavaClass): Seq[JavaClass] = {
    val used = Seq.newBuilder[JavaClass]
    user.getDirectDependenciesFromSelf.forEach { each =>
      used += each.getTargetClass.getBaseComponentType
      ()
    }
    used.result().distinct
  }

  def implementing(parent: Class[_]): Seq[JavaClass] = all.filter(_.isAssignableTo(parent))
}
