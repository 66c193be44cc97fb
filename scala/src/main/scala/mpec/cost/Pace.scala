package mpec.cost

/** What a machine is timed at. Each is in seconds a unit, on one core. */
object Pace extends Enumeration {

  /** Branchy native code. It stands in for whatever else was not timed. */
  val Processor = Value("processor")

  /** A byte of a dense block, there and back: by the application's serializer, and by ours. */
  val Serialization = Value("serialization")
  val Copying = Value("copying")

  /** Through the application's serializer and back: a boxed pair in an array, and a small record. */
  val Tuples = Value("tuples")
  val Records = Value("records")

  /** A byte through the shuffle's codec, a byte through a local file, and an empty file. */
  val Compression = Value("compression")
  val Disk = Value("disk")
  val Files = Value("files")

  /** A byte of a new array. */
  val Allocation = Value("allocation")

  /** Compiled code: a step of a sparse product, of a small dense one, and of a loop over objects. */
  val Loops = Value("loops")
  val SmallBlocks = Value("small_blocks")
  val Objects = Value("objects")

  /** Read from tasks that have run: starting a stage and a task, and MLlib shuffling a byte out. */
  val Launch = Value("launch")
  val Writing = Value("writing")

  type Readings = Map[Value, Double]

  def named(readings: Readings): Seq[(String, Double)] =
    readings.toSeq.sortBy(_._1).map { case (pace, seconds) => pace.toString -> seconds }

  def from(named: Map[String, Double]): Readings =
    values.toSeq.flatMap(pace => named.get(pace.toString).map(pace -> _)).filter(_._2 > 0).toMap

  private val OfObjectShuffle = Seq(Serialization, Compression, Disk, Allocation)

  /** Those that read too slow until the JVM has compiled them. */
  val Compiled: Set[Value] = Set(Tuples, Records, Loops, SmallBlocks, Objects)

  /** Their terms also wait for the collector and for memory, so half of a difference carries over. */
  private val Partial = Set(Tuples, Records, Objects)

  /** How many times as long a term takes `here` as it took `there`. */
  def ratio(term: Term.Value, here: Readings, there: Readings): Double = {
    def of(pace: Value) = for (own <- here.get(pace); its <- there.get(pace)) yield own / its
    val processor = of(Processor).getOrElse(1.0)
    def trusted(pace: Value) =
      of(pace).map(it => if (Partial(pace)) math.sqrt(it * processor) else it)
    val paces = behind(term).filter(there.contains)
    val probed =
      if (paces.isEmpty) 1
      else
        paces.map(pace => there(pace) * trusted(pace).getOrElse(processor)).sum / paces
          .map(there)
          .sum
    // Tasks show one end of the real shuffle, and the probe both ends of a small one.
    of(Writing).filter(_ => term == Term.ObjectShuffleBytes).fold(probed) { seen =>
      if (here.contains(Serialization)) math.sqrt(seen * probed) else seen
    }
  }

  /** A unit of a term takes a unit of each of these. A term with none is in probed seconds. */
  private def behind(term: Term.Value): Seq[Value] = term match {
    case Term.Stages | Term.Waves | Term.SurveyWaves => Seq(Launch)
    case Term.Plannings | Term.IndexSteps | Term.Records | Term.KernelCalls | Term.WeighedValues =>
      Seq(Objects)
    case Term.ShuffleSegments => Seq(Files)
    case Term.ObjectShuffleBytes => OfObjectShuffle
    case Term.BlockShuffleBytes => Seq(Copying, Compression, Disk, Allocation)
    case Term.DeserializedBytes => Seq(Serialization, Allocation)
    case Term.NetworkBytes => Seq(Disk, Copying)
    case Term.AllocatedBytes | Term.GrownBytes | Term.NativeCells => Seq(Allocation)
    case Term.SmallBlockFlops | Term.CliffFlops => Seq(SmallBlocks)
    case Term.PackedCells | Term.MllibSparseFlops | Term.SparseDenseFlops |
        Term.SparseSparseFlops =>
      Seq(Loops)
    case Term.BoxedValues => Seq(Tuples)
    case Term.BoxedRecords => Seq(Records)
    case _ => Nil
  }
}
