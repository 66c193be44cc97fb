"""Applications of plain MLlib, which must not notice `auto` mode.

Each takes an `Inputs`, and yields the products that it reads, in order.
"""

import numpy as np
import scipy.sparse
from pyspark.mllib.linalg import DenseMatrix
from pyspark.mllib.linalg.distributed import BlockMatrix

import mpec


def rdd(matrix):
    return matrix._java_matrix_wrapper._java_model.blocks()


def rewrapped(matrix, blocks):
    java = matrix._java_matrix_wrapper._sc._jvm.org.apache.spark.mllib.linalg.distributed
    sizes = matrix.rowsPerBlock, matrix.colsPerBlock
    return BlockMatrix(java.BlockMatrix(blocks, *sizes, matrix.numRows(), matrix.numCols()), *sizes)


class Inputs:
    """Seeded matrices, whose shapes are counted in blocks."""

    def __init__(self, spark, block, folder):
        self.context, self.block, self.folder = spark.sparkContext, block, folder
        self.draw = np.random.default_rng(5)

    def array(self, rows, cols):
        shape = [max(1, round(side * self.block)) for side in (rows, cols)]
        return self.draw.normal(size=shape) / np.sqrt(shape[0])

    def of(self, array):
        """Cached, and through a repartition, so that mpec knows nothing of it."""
        made = mpec.to_block_matrix(array, self.block)
        matrix = rewrapped(made, rdd(made).toJavaRDD().repartition(4).rdd()).cache()
        rdd(matrix).count()
        return matrix

    def cached(self, rows, cols):
        return self.of(self.array(rows, cols))

    def from_file(self, name, rows, cols):
        """Uncached, made in Python, and with no declared size."""
        size, path = self.block, self.folder / name

        def read(key):
            top, left = (size * index for index in key)
            part = np.load(path, mmap_mode="r")[top : top + size, left : left + size]
            return key, DenseMatrix(*part.shape, part.ravel(order="F"))

        keys = [(row, col) for row in range(rows) for col in range(cols)]
        return BlockMatrix(self.context.parallelize(keys, 2).map(read), size, size)

    def save(self, name, rows, cols):
        np.save(self.folder / name, self.array(rows, cols))


def one_product(inputs):
    yield inputs.cached(3, 3).multiply(inputs.cached(3, 2.5))


def matrix_times_vector(inputs):
    a = inputs.cached(6, 4)
    for _ in range(3):
        yield a.multiply(inputs.cached(4, 0))


def thin_inner_dimension(inputs):
    yield inputs.cached(5, 0.01).multiply(inputs.cached(0.01, 5))


def chain_with_an_absent_block(inputs):
    holed = inputs.array(3, 3)
    holed[: inputs.block, 2 * inputs.block :] = 0
    a = inputs.of(scipy.sparse.csc_matrix(holed))
    yield a.multiply(inputs.cached(3, 3)).multiply(inputs.cached(3, 0.01))


def sparse_product(inputs):
    a = inputs.array(4, 4)
    a = inputs.of(scipy.sparse.csc_matrix(a * (inputs.draw.random(a.shape) < 0.01)))
    yield a.multiply(a)


def product_read_again(inputs):
    product = inputs.cached(2, 2).multiply(inputs.cached(2, 2))
    yield from [product] * 12


def product_used_twice(inputs):
    a = inputs.cached(2, 2)
    square = a.multiply(a)
    yield square.multiply(square).add(square)
    yield square.transpose().multiply(square)


def sum_of_products(inputs):
    a, b = inputs.cached(3, 0.1), inputs.cached(0.1, 3)
    yield a.multiply(b).add(a.multiply(a.transpose())).subtract(b.transpose().multiply(b))


def uncached_loop(inputs):
    a, x = inputs.cached(2, 2), inputs.cached(2, 0.02)
    for _ in range(24):
        x = a.multiply(x)
    yield x


def cached_loop(inputs):
    x, weights = inputs.cached(6, 0.5), inputs.cached(0.5, 0.5)
    for _ in range(5):
        x, old = x.multiply(weights).cache(), x
        yield x
        rdd(old).unpersist(True)


def unpersisted_before_the_action(inputs):
    a, b = inputs.cached(3, 2), inputs.cached(2, 1)
    product = a.multiply(b).cache()
    for matrix in (a, b):
        rdd(matrix).unpersist(True)
    yield product
    rdd(product).unpersist(True)
    yield product


def checkpoints(inputs):
    a = x = inputs.cached(2, 2)
    inputs.context.setCheckpointDir(str(inputs.folder / "checkpoints"))
    for step in range(4):
        x = a.multiply(x)
        rdd(x).localCheckpoint() if step % 2 else rdd(x).checkpoint()
        yield x
        assert rdd(x).isCheckpointed()
    yield x.transpose().multiply(x)


def file_that_changes(inputs):
    a = inputs.cached(8, 1)
    inputs.save("w.npy", 1, 1)
    weights = inputs.from_file("w.npy", 1, 1)
    for _ in range(2):
        yield a.multiply(weights)
        inputs.save("w.npy", 1, 1)
    for _ in range(2):
        rdd(weights.cache()).count()
        yield a.multiply(weights)
        rdd(weights).unpersist(True)
        inputs.save("w.npy", 1, 1)


def inputs_from_python(inputs):
    inputs.save("a.npy", 3, 2)
    a = inputs.from_file("a.npy", 3, 2)
    for _ in range(2):
        yield a.multiply(inputs.cached(2, 0))


PROGRAMS = (
    one_product,
    matrix_times_vector,
    thin_inner_dimension,
    chain_with_an_absent_block,
    sparse_product,
    product_read_again,
    product_used_twice,
    sum_of_products,
    uncached_loop,
    cached_loop,
    unpersisted_before_the_action,
    checkpoints,
    file_that_changes,
    inputs_from_python,
)
