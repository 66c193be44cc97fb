"""Faults that need no application of their own."""

import time
from concurrent.futures import ThreadPoolExecutor

from numpy.testing import assert_allclose

import mpec
from support import blocks, random, recorded_runs


def test_threads_multiply_at_once_and_each_product_is_recorded_as_its_own(spark, home):
    shapes = [(20 + at, 30 + at, 40 + at) for at in range(8)]

    def multiply(shape):
        m, k, n = shape
        left, right = random(m, k), random(k, n)
        a, b = blocks(spark, left, 16).cache(), blocks(spark, right, 16).cache()
        product = a.multiply(b) if m % 2 else mpec.multiply(a, b)
        assert_allclose(mpec.to_numpy(product), left @ right)

    with ThreadPoolExecutor(len(shapes)) as pool:
        list(pool.map(multiply, shapes))

    def recorded():
        runs = (run for record in recorded_runs(home) for run in record["multiplies"])
        return {tuple(run["shape"]) for run in runs}

    # The history is saved every few seconds.
    deadline = time.monotonic() + 60
    while not recorded() >= set(shapes) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert recorded() >= set(shapes)
