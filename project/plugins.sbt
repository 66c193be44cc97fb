addSbtPlugin("com.typesafe" % "sbt-mima-plugin" % "1.1.5")
addSbtPlugin("org.scalameta" % "sbt-scalafmt" % "2.5.4")
