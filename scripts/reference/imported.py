"""Writes a few tiny LightGBM and XGBoost models, and what those libraries predict with them.

The models also seed the fuzz targets. Run it from the repository's root, with the Python that
`make test-peers` installs.
"""

import json
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost

ROWS, ASKED = 200, 30


def main() -> None:
    rng = np.random.default_rng(0)
    age = np.where(rng.random(ROWS) < 0.2, np.nan, rng.integers(-3, 4, ROWS))
    codes = rng.integers(-1, 3, ROWS)
    plan = pd.Categorical.from_codes(codes, ["basic", "plus", "max"])
    table = pd.DataFrame({"plan": plan, "net age": age})
    signal = np.nan_to_num(age, nan=2) + 3 * (codes == 1) + 3 * (age == 0) + rng.normal(size=ROWS)
    two, three, amount = signal > 1, np.digitize(signal, [0, 3]), np.exp(signal / 4)

    expected = {}
    cases: list[tuple[str, Any, dict[str, Any]]]
    small = {"verbose": -1, "num_leaves": 4, "min_data_per_group": 5, "learning_rate": 0.5}
    cases = [
        ("binary", two, {"objective": "binary"}),
        ("multiclass", three, {"objective": "multiclass", "num_class": 3}),
        ("zeros", amount, {"zero_as_missing": True, "reg_sqrt": True}),
    ]
    for name, y, params in cases:
        light = lightgbm.train(small | params, lightgbm.Dataset(table, y), 2)
        light.save_model(f"tests/fuzz/inputs/lightgbm/{name}")
        expected[f"lightgbm/{name}"] = np.ravel(light.predict(table[:ASKED])).tolist()
    cases = [
        ("binary", two, {"objective": "binary:logistic", "rate_drop": 1}),
        ("multiclass", three, {"objective": "multi:softprob", "num_class": 3}),
        ("tweedie", amount, {"objective": "reg:tweedie"}),
    ]
    for name, y, params in cases:
        data = xgboost.DMatrix(table, y, enable_categorical=True)
        extreme = xgboost.train({"max_depth": 2, **params}, data, 2)
        Path(f"tests/fuzz/inputs/xgboost/{name}").write_bytes(extreme.save_raw("json"))
        expected[f"xgboost/{name}"] = np.ravel(extreme.predict(data)[:ASKED]).tolist()

    lines = [f"{json.dumps(k)}: {json.dumps(np.round(v, 8).tolist())}" for k, v in expected.items()]
    Path("tests/reference/imported.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    labelled = table.assign(churned=np.where(two, "yes", "no"))
    labelled.to_csv("tests/reference/imported.csv", index=False)


if __name__ == "__main__":
    main()
