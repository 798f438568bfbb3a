"""Runs the Python blocks of docs/recipes.md, in order, as one program."""

import contextlib
import os
import re
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from fitd import DaemonTest

PAGE = Path(__file__).resolve().parents[3] / "docs/recipes.md"


class Recipes(DaemonTest):
    def test_the_python_recipes(self):
        blocks = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.M | re.S)
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        self.enterContext(mock.patch.dict(os.environ, no_proxy="*", OMP_NUM_THREADS="1"))
        Path("customers.csv").write_bytes(self.send("/console/customers.csv"))
        pd.read_csv("customers.csv").to_parquet("customers.parquet")
        pd.read_csv("customers.csv")[:50].to_excel(
            "customers.xlsx", sheet_name="March", index=False
        )
        names = {}
        for block in blocks:
            exec(block.replace("localhost:8642", self.address), names)

        customers, scored, x = names["customers"], names["scored"], names["x"]
        self.assertEqual(len(scored), len(customers))
        self.assertGreater((scored["prediction"] == scored["churned"]).mean(), 0.8)
        pd.testing.assert_frame_equal(names["march"], scored[names["march"].columns][:50])
        for model, name in [("light", "from-lightgbm"), ("extreme", "from-xgboost")]:
            served = names["predict"](name, customers)["probability_yes"]
            np.testing.assert_allclose(served, names[model].predict_proba(x)[:, 1], atol=1e-5)
