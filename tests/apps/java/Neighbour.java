import java.util.Collections;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Somebody else's listener and plugin. */
public class Neighbour extends SparkListener implements SparkPlugin {
  public static final AtomicInteger jobs = new AtomicInteger();
  public static final AtomicInteger plugins = new AtomicInteger();

  @Override
  public void onJobEnd(SparkListenerJobEnd job) {
    jobs.incrementAndGet();
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return null;
  }

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext sc, PluginContext context) {
        plugins.incrementAndGet();
        return Collections.emptyMap();
      }
    };
  }

  /** Fails the context late in its start, when the listeners have heard of the application. */
  public static class Failing extends Neighbour {
    @Override
    public DriverPlugin driverPlugin() {
      return new DriverPlugin() {
        @Override
        public void registerMetrics(String appId, PluginContext context) {
          java.util.concurrent.locks.LockSupport.parkNanos(1_000_000_000);
          throw new IllegalStateException("the neighbour failed");
        }
      };
    }
  }

  /** Holds up the queue that it shares with mpec. */
  public static class Slow extends SparkListener {
    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
      java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
    }
  }
}
