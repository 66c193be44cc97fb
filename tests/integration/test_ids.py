import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyspark.mllib.linalg.distributed import IndexedRowMatrix

import mpec
from support import counting_jobs

ROUTES = {
    "to_block_matrix": mpec.to_block_matrix,
    "multiply": lambda df, **names: mpec.multiply(df, np.eye(2), **names),
    "multiply_entries": lambda df, **names: mpec.multiply_entries(df, np.eye(2), **names),
    "estimate_entries": lambda df, **names: mpec.estimate_entries(df, np.eye(2), **names),
}
routes = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


def frame(spark, ids, rows=4):
    return spark.range(rows, numPartitions=2).selectExpr(ids, "array(id + 1d, 2d) v")


@routes
def test_gaps_are_said_and_row_numbers_are_not(spark, route):
    with pytest.warns(
        mpec.MpecWarning, match="has 31 rows, and 27 missing ids will be zeros"
    ) as said:
        route(frame(spark, "id * 10 as id"))
    assert {each.filename for each in said if each.category is mpec.MpecWarning} == {__file__}
    with warnings.catch_warnings():
        warnings.simplefilter("error", mpec.MpecWarning)
        route(frame(spark, "3 - id as id"))


def test_ids_with_gaps_stay_row_numbers(spark):
    df = frame(spark, "id + 1 as id", rows=2)
    for operand in (df, IndexedRowMatrix(df.rdd.map(tuple))):
        with pytest.warns(mpec.MpecWarning, match="ids run from 1 to 2"):
            assert_array_equal(
                mpec.to_numpy(mpec.to_block_matrix(operand)), [[0, 0], [1, 2], [2, 2]]
            )
    assert any("missing id" in each for each in mpec.advise(df, np.eye(2)).assumptions)


def test_a_gram_product_of_a_dataframe_has_no_use_for_ids(spark):
    with warnings.catch_warnings():
        warnings.simplefilter("error", mpec.MpecWarning)
        found = mpec.gram(frame(spark, "xxhash64(id) id"), center=True)
    np.testing.assert_allclose(mpec.to_numpy(found), [[5 / 3, 0], [0, 0]])


@routes
@pytest.mark.parametrize(
    "ids", ["monotonically_increasing_id()", "abs(xxhash64(id))", "9223372036854775807 - id"]
)
def test_ids_that_are_no_numbering_are_refused(spark, route, ids):
    with pytest.raises(mpec.MpecError, match=r"has 4 rows with ids up to \d+.*row_number"):
        route(frame(spark, f"{ids} as id"))


@routes
@pytest.mark.parametrize("ids", ["concat('c', id)", "id / 2", "date_from_unix_date(int(id))"])
def test_a_named_id_of_another_type_is_refused_before_any_job(spark, route, ids):
    refused = pytest.raises(mpec.MpecError, match=r"ids in 'name' that are \w+, not row numbers")
    with counting_jobs(spark) as jobs, refused:
        route(frame(spark, f"{ids} as name"), id="name")
    assert not jobs


def test_an_id_that_the_result_loses_is_said(spark):
    named = frame(spark, "concat('c', 9 - id) as name").orderBy("name")
    with pytest.warns(mpec.MpecWarning, match="'name'.*result does not have these ids"):
        assert mpec.to_numpy(mpec.to_block_matrix(named, id="name"))[:, 0].tolist() == [4, 3, 2, 1]
    with pytest.warns(mpec.MpecWarning, match="'id' that are string.*numbered 0, 1, 2"):
        mpec.to_block_matrix(frame(spark, "string(id) as id"))
    cells = spark.range(3).selectExpr("id i", "id j", "1d x", "string(id) name")
    with pytest.warns(mpec.MpecWarning, match="id='name' is not used"):
        mpec.to_block_matrix(cells, entries=["i", "j", "x"], id="name")


def test_entries_too_far_apart_for_blocks_are_refused_but_multiply_as_entries(spark):
    far = 2**52
    cells = spark.range(1).selectExpr(f"{far} i", f"{far} j", "3d x")
    with pytest.raises(mpec.MpecError, match="too many blocks"):
        mpec.to_block_matrix(cells)
    assert mpec.multiply_entries(cells, cells).collect() == [(far, far, 9)]


@pytest.mark.parametrize("plan", [None, "grid"])
@pytest.mark.parametrize(
    ("columns", "said", "settled_by"),
    [
        (["1d x", "2d y", "id / 3 price_index"], "leaves out 'price_index'", {"columns": ["x"]}),
        (["id / 2 x", "array(id, id) hot"], "is 'hot' alone, without 'x'", {"vector": "hot"}),
    ],
)
def test_numbers_that_a_guess_leaves_out_are_said(spark, columns, said, settled_by, plan):
    df = spark.range(4).selectExpr("id", *columns)
    with pytest.warns(mpec.MpecWarning, match=said):
        assert mpec.gram(df, plan=plan).numRows() == 2
    with warnings.catch_warnings():
        warnings.simplefilter("error", mpec.MpecWarning)
        mpec.gram(df, plan=plan, **settled_by)
        mpec.gram(spark.range(4).selectExpr("id", "id / 2 x", "array(id) features"), plan=plan)


@pytest.mark.parametrize(
    ("columns", "hint"),
    [
        (["id src", "id dst", "1d weight"], "name those with entries="),
        (["id user_id", "id store_id", "array(1d) v"], "'user_id', 'store_id' could each be one"),
    ],
)
def test_a_missing_id_names_what_else_may_be_meant(spark, columns, hint):
    with pytest.raises(mpec.MpecError, match=hint):
        mpec.multiply(np.ones((1, 4)), spark.range(4).selectExpr(*columns))
