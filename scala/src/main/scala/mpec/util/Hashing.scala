package mpec.util

/** 64-bit hashes that are the same in every JVM. */
object Hashing {

  /** Adds `value` to a hash, with SplitMix64's finaliser. The order of the values matters. */
  def mix(hash: Long, value: Long): Long = {
    var bits = (hash + 1) * 0x9e3779b97f4a7c15L + value
    bits = (bits ^ bits >>> 30) * 0xbf58476d1ce4e5b9L
    bits = (bits ^ bits >>> 27) * 0x94d049bb133111ebL
    bits ^ bits >>> 31
  }

  def bucket(hash: Long, buckets: Int): Int = Math.floorMod(hash, buckets.toLong).toInt
}
