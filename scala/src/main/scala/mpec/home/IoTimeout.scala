package mpec.home

import java.io.IOException
import java.util.concurrent.TimeUnit.{MINUTES, SECONDS}
import java.util.concurrent.{ExecutionException, FutureTask, TimeoutException}

/** Bounds the wait for a remote file system, which Hadoop would retry for many minutes. */
private[home] final class IoTimeout(seconds: Long) {
  private val RestMs = MINUTES.toMillis(10)
  @volatile private var restsUntilMs = 0L

  /** After one call has timed out, the next ones fail at once for a while. */
  def apply[T](call: => T): T = {
    def silence = new IOException(s"no answer in $seconds s")
    if (System.currentTimeMillis() < restsUntilMs) throw silence
    val task = new FutureTask[T](() => call)
    val thread = new Thread(task, "mpec-home")
    thread.setDaemon(true)
    thread.start()
    try task.get(seconds, SECONDS)
    catch {
      case failure: ExecutionException => throw failure.getCause
      case _: TimeoutException =>
        restsUntilMs = System.currentTimeMillis() + RestMs
        throw silence
    }
  }
}
