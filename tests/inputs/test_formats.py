"""Compressed text, Matrix Market, libsvm and Parquet."""

import bz2
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

import mpec
from mpec.inputs.matrix_file import read_matrix
from mpec.inputs.reading import Reading

pytestmark = pytest.mark.filterwarnings("error::mpec.MpecWarning")
MATRIX = [[1.5, 0, 2], [0, 0, 0], [0, -3, 0]]
MARKET = "%%MatrixMarket matrix coordinate real general\n% a\n3 3 3\n1 1 1.5\n1 3 2\n3 2 -3\n"
LIBSVM = "# made up\n7 1:1.5 3:2\n8\n9 2:-3 # the last\n"


def dense(file, **flags):
    matrix = read_matrix(file, Reading.parse(**flags))
    return (matrix.toarray() if scipy.sparse.issparse(matrix) else matrix).tolist()


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
@pytest.mark.parametrize(
    ("name", "text"), [("m.csv", "1.5,0,2\n0,0,0\n0,-3,0\n"), ("m.mtx", MARKET), ("m", MARKET)]
)
def test_compressed_text(tmp_path, suffix, packer, name, text):
    packed = packer.compress(text.encode())
    (file := tmp_path / f"{name}.{suffix}").write_bytes(packed)
    assert dense(file) == MATRIX
    for damaged in (packed[:-9], packed[:12] + b"x" * 40, text.encode()):
        file.write_bytes(damaged)
        with pytest.raises(mpec.MpecError, match="cannot read"):
            read_matrix(file)


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_matrix])
def test_matrix_market_in_every_layout(tmp_path, symmetry, form):
    upper = np.triu(np.arange(16).reshape(4, 4), 1)
    matrix = upper + upper.T * {"general": 0, "symmetric": 1, "skew-symmetric": -1}[symmetry]
    scipy.io.mmwrite(tmp_path / "m.mtx", form(matrix), symmetry=symmetry)
    assert_array_equal(dense(tmp_path / "m.mtx"), matrix)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("coordinate real general\n2 2 1\n1 1 2,5", "line 3: '1 1 2,5' is not one entry"),
        ("coordinate real general\n2 2 1\n1 1 2.5 7", "line 3"),
        ("coordinate real general\n2 2 1\n1 1 2.5D+02", "line 3"),
        ("coordinate integer general\n2 2 1\n1 1 2.5", "line 3.*'coordinate integer'"),
        ("coordinate pattern general\n2 2 1\n1 1 2.5", "line 3"),
        ("array real general\n2 1\n1 2\n3 4", "line 3"),
        ("array real symmetric\n2 2\n1\n2", "cut off"),
    ],
)
def test_no_part_of_a_matrix_market_entry_is_lost(tmp_path, rest, cause):
    (tmp_path / "m.mtx").write_text(f"%%MatrixMarket matrix {rest}\n")
    with pytest.raises(mpec.MpecError, match=cause):
        read_matrix(tmp_path / "m.mtx")


@pytest.mark.parametrize("name", ["m.libsvm", "m.svm", "m.txt", "a9a"])
def test_libsvm(tmp_path, name):
    (file := tmp_path / name).write_text(LIBSVM)
    with pytest.warns(mpec.MpecWarning) as said:
        assert dense(file) == MATRIX
    assert "--first-index 1" in str(said[0].message) and "--ignore label" in str(said[1].message)
    assert dense(file, ignore="label", first_index=1) == MATRIX
    assert dense(file, ignore="label", first_index=0)[0] == [0, 1.5, 0, 2]
    assert dense(file, all_columns=True, first_index=1)[0] == [7, 1.5, 0, 2]


def test_libsvm_counted_from_0(tmp_path):
    (file := tmp_path / "m.svm").write_text("1,2 0:1.5 2:2\n3 1:4\n")
    assert dense(file, ignore="label") == [[1.5, 0, 2], [0, 4, 0]]
    with pytest.raises(mpec.MpecError, match="has an index 0"):
        dense(file, first_index=1)


def test_an_unknown_type_is_told_the_known_ones(tmp_path):
    for name, content in (("m.xlsx", b"PK\x03\x04\x00"), ("m.json", b"[[1, 2]]")):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(mpec.MpecError, match=r"mpec reads \.npy"):
            read_matrix(tmp_path / name)


def test_parquet_columns_that_are_left_out_are_named(tmp_path):
    file = tmp_path / "m.parquet"
    pd.DataFrame({"store_id": [7, 8], "name": ["x", "y"], "a": [1.5, 2]}).to_parquet(file)
    with pytest.warns(mpec.MpecWarning, match="'store_id' left out .* --ignore store_id"):
        assert dense(file, ignore="name") == [[1.5], [2]]
    assert dense(file, ignore="name", all_columns=True) == [[7, 1.5], [8, 2]]
    with pytest.raises(mpec.MpecError, match=r"'name' holds .* --ignore"):
        dense(file, ignore="store_id")


def test_a_column_that_only_some_parquet_files_have(tmp_path):
    (folder := tmp_path / "m.parquet").mkdir()
    pd.DataFrame({"a": [1.0]}).to_parquet(folder / "part-0.parquet")
    pd.DataFrame({"a": [2.0], "b": [3.0]}).to_parquet(folder / "part-1.parquet")
    with pytest.raises(mpec.MpecError, match="column 'b' that other files there lack"):
        read_matrix(folder)


def test_a_struct_that_is_more_than_a_vector_is_refused(tmp_path):
    pd.DataFrame({"a": [{"values": [1.0], "weight": 2.0}]}).to_parquet(tmp_path / "m.parquet")
    with pytest.raises(mpec.MpecError, match="holds struct"):
        read_matrix(tmp_path / "m.parquet")
