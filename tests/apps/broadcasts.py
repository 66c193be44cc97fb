"""When a broadcast is reused, and when it leaves the heaps."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from pyspark.sql import SparkSession

import mpec
from programs import Inputs
from support import counting_jobs, java_blocks, random, scheduler_field

builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
spark = mpec.configure(builder).getOrCreate()
folder = Path(sys.argv[1])
tall = mpec.to_block_matrix(np.ones((40, 4)), 4).cache()
np.save(folder / "w.npy", np.zeros((4, 4)))
weights, corners, report = Inputs(spark, 4, folder).from_file("w.npy", 1, 1), [], {}


def multiply_after_saving(value):
    np.save(folder / "w.npy", np.full((4, 4), value))
    if java_blocks(weights).getStorageLevel().useMemory():
        java_blocks(weights).count()
    with counting_jobs(spark) as jobs:
        product = mpec.multiply(tall, weights, plan={"operator": "broadcast_right", "block": 4})
    corners.append(mpec.to_numpy(product)[0, 0])
    kept.append(product)
    return len(jobs)


kept = []
multiply_after_saving(1.0)
multiply_after_saving(2.0)
weights.cache()
multiply_after_saving(3.0)
report["jobs with the cache as it was"] = multiply_after_saving(99.0)
java_blocks(weights).unpersist(True)
weights.cache()
multiply_after_saving(4.0)
report["corners"] = corners


def held_bytes():
    """What the driver's and the executors' heaps hold of broadcasts."""
    stores = scheduler_field(spark, "blockManagerMaster").getStorageStatus()
    return sum(store.memUsed() - store.onHeapCacheSize().get() for store in stores)


def settles_below(limit):
    deadline = time.monotonic() + 60
    while held_bytes() - idle >= limit and time.monotonic() < deadline:
        time.sleep(0.2)
    return held_bytes() - idle


def cached(array):
    matrix = mpec.to_block_matrix(array, 1000).cache()
    java_blocks(matrix).count()
    return matrix


x, w = random(6000, 250), random(250, 250)
a, b = cached(x), cached(w)
idle, report["sent bytes"] = held_bytes(), w.nbytes
product = mpec.multiply(a, b, plan={"operator": "broadcast_right", "block": 1000})
java_blocks(product).count()
report["held while cached"] = held_bytes() - idle
java_blocks(b).unpersist(True)
report["held after unpersist"] = settles_below(w.nbytes / 4)

spark.conf.set("spark.mpec.mode", "auto")
java_blocks(b.cache()).count()
idle = held_bytes()
tuned = a.multiply(b)
java_blocks(tuned).count()
report["auto ran"] = java_blocks(tuned).name()
report["held in auto mode"] = settles_below(w.nbytes / 4)
report["right when fetched again"] = np.allclose(mpec.to_numpy(product), x @ w)
print("REPORT", json.dumps(report))
spark.stop()
