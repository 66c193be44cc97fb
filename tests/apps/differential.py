"""Every operator with every form of operand, against NumPy, on real executors."""

import json

import numpy as np
from pyspark.sql import SparkSession

import mpec
from operand_forms import FORMS, operator_that_ran, whole_numbers
from support import OPERATORS, shuffled_bytes

conf = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": 2}
builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=conf)
spark = mpec.configure(builder).getOrCreate()
context, draw = spark.sparkContext, np.random.default_rng(11)
SIDE = 16
arrays = {form: whole_numbers(draw, SIDE, SIDE) for form in FORMS}
matrices = {form: make(spark, arrays[form]) for form, make in FORMS.items()}
forms, products = list(FORMS), []

# Each form is an operand of each operator, on one side or the other.
for operator in OPERATORS:
    for left, right in draw.permutation(forms).reshape(-1, 2):
        plan = {"operator": operator, "block": int(draw.choice((5, 7, SIDE)))}
        with shuffled_bytes(spark) as moved:
            product = mpec.multiply(matrices[left], matrices[right], plan=plan)
            is_right = np.array_equal(mpec.to_numpy(product), arrays[left] @ arrays[right])
        products.append(
            {
                "forms": [left, right],
                "asked": operator,
                "ran": operator_that_ran(product),
                "right": is_right,
                "shuffled": sum(moved),
            }
        )

grams = {}
for form, array in arrays.items():
    plain, centred = (mpec.to_numpy(mpec.gram(matrices[form], center)) for center in (False, True))
    grams[form] = np.array_equal(plain, array.T @ array) and np.allclose(centred, np.cov(array.T))
executors = context._jsc.sc().statusStore().executorList(True).size() - 1
print("REPORT", json.dumps({"products": products, "grams": grams, "executors": executors}))
spark.stop()
