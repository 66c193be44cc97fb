"""The settings of Spark's that size a run, which are the only ones that mpec tunes."""

EXECUTOR_MEMORY = "spark.executor.memory"
OVERHEAD = "spark.executor.memoryOverhead"
CORES = "spark.executor.cores"
INSTANCES = "spark.executor.instances"
MAX_CORES = "spark.cores.max"
DRIVER_MEMORY = "spark.driver.memory"
PARALLELISM = "spark.default.parallelism"
SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions"

# These decide the size and number of executors, and change together or not at all.
EXECUTOR_KEYS = (EXECUTOR_MEMORY, OVERHEAD, CORES, INSTANCES, MAX_CORES)
ALL = (*EXECUTOR_KEYS, DRIVER_MEMORY, PARALLELISM, SHUFFLE_PARTITIONS)

DEFAULT_SHUFFLE_PARTITIONS = 200
REASON_WHEN_UNCHANGED = "as in the best run so far"
