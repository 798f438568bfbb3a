"""Exported ONNX files, run in ONNX Runtime and compared with /v2 on the same rows."""

import contextlib
import json
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from fitd import DaemonTest, Refusal

TYPES = {"FP64": "double", "INT64": "int64", "BOOL": "bool", "BYTES": "string"}
NUMBERS = ["size", "count", "stamp", "flat"]
CATEGORIES = ["colour", "shop"]
KERNELS = ["linear", "poly&coef0=0.5", "rbf", "sigmoid&gamma=0.01"]


def invent(rows: int, seed: int) -> pd.DataFrame:
    """`stamp` has more digits than a float holds, and `shop` has enough levels to be pooled."""
    rng = np.random.default_rng(seed)
    size, count, stamp = rng.normal(size=rows), rng.poisson(3, rows), rng.uniform(size=rows)
    colour, shop = rng.integers(6, size=rows), (140 * rng.uniform(size=rows) ** 2).astype(int)
    gap = rng.uniform(size=rows) < 0.15
    signal = size + count / 3 + 2 * stamp + colour % 3 + shop % 2 + 2 * gap
    signal += rng.normal(size=rows) / 2
    grade = np.digitize(signal, [3, 4, 5])
    return pd.DataFrame(
        dict(
            size=np.where(gap, np.nan, size),
            count=count.astype(float),
            stamp=1e9 + stamp,
            flat=7.0,
            colour=np.array(["red", "green", "蓝", "grey", "pink", ""])[colour],
            shop=[f"shop {s}" for s in shop],
            price=300_000 * np.exp(signal / 5),
            sold=np.where(signal > 4, "yes", "no"),
            grade=np.array(["a", "b", "c", "d"])[grade],
            stars=grade * 10,
            half=grade / 2,
            flag=signal > 4,
        )
    )


def feeds(session: onnxruntime.InferenceSession, rows: pd.DataFrame) -> dict[str, Any]:
    kinds = {"tensor(double)": float, "tensor(string)": object}
    return {i.name: rows[[i.name]].to_numpy(kinds[i.type]) for i in session.get_inputs()}


class OnnxTest(DaemonTest):
    """Other modules may import this base, so it has no tests."""

    def export(self, model: str) -> onnxruntime.InferenceSession:
        file = self.send(f"/v1/models/{model}/export?format=onnx")
        onnx.checker.check_model(file, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(file, options)

    def assert_agrees(self, model: str, rows: pd.DataFrame) -> dict[str, Any]:
        """Returns the file's outputs."""
        session = self.export(model)
        inputs = feeds(session, rows)
        types = {output.name: output.type for output in session.get_outputs()}
        found = dict(zip(types, session.run(None, inputs)))
        tensors = [
            dict(
                name=name,
                datatype="FP64" if cells.dtype == float else "BYTES",
                shape=cells.shape,
                data=[cell if cell == cell else None for cell in cells.ravel().tolist()],
            )
            for name, cells in inputs.items()
        ]
        reply = self.call(f"/v2/models/{model}/infer", json.dumps(dict(inputs=tensors)).encode())
        self.assertEqual(
            types.keys() - {"scores"}, {o["name"] for o in reply["outputs"]} - {"scores"}
        )
        for output in reply["outputs"]:
            name, expected = output["name"], np.reshape(output["data"], output["shape"])
            self.assertEqual(types[name], f"tensor({TYPES[output['datatype']]})")
            self.assertEqual(found[name].shape, expected.shape)
            if output["datatype"] == "FP64":
                np.testing.assert_allclose(found[name], expected, rtol=0, atol=1e-5)
            else:
                np.testing.assert_array_equal(found[name], expected)
        return found


class Exports(OnnxTest):
    table = invent(700, 0)
    models = 0

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.send("/v1/datasets/d", cls.table.to_json(orient="records").encode(), "PUT")

    def train(self, query: str, features: list[str] = NUMBERS + CATEGORIES) -> str:
        Exports.models += 1
        model = f"m{Exports.models}"
        query += "&validation=none" if "target" in query and "calibrate" not in query else ""
        query += f"&dataset=d&wait=60&features={','.join(features)}"
        self.send(f"/v1/models/{model}/train?algorithm={query}", b"")
        return model

    def probes(self) -> pd.DataFrame:
        """New rows, some with gaps, unseen levels and outliers in every column."""
        rows = invent(200, 1)[NUMBERS + CATEGORIES]
        for i, column in enumerate(NUMBERS):
            rows.loc[i::11, column] = np.nan
            rows.loc[i + 5 :: 37, column] += 5
        for i, column in enumerate(CATEGORIES):
            rows.loc[i::7, column] = "unseen"
            rows.loc[i + 3 :: 13, column] = ""
        rows.loc[0, NUMBERS], rows.loc[0, CATEGORIES] = np.nan, "unseen"
        return rows

    def on_thresholds(self, model: str) -> pd.DataFrame:
        """Rows whose numbers are the first tree's thresholds, or the doubles next to them."""
        rng, rows = np.random.default_rng(2), invent(600, 3)[NUMBERS + CATEGORIES]
        nodes = self.call(f"/v1/models/{model}/tree")["nodes"]
        splits = [node for node in nodes if node.get("feature") in NUMBERS]
        # A split that only parts the gaps from the numbers has the largest double as its threshold.
        splits = [split for split in splits if split["threshold"] < np.finfo(float).max]
        self.assertTrue(splits)
        for column in {split["feature"] for split in splits}:
            exact = np.array([s["threshold"] for s in splits if s["feature"] == column], float)
            near = [exact, np.nextafter(exact, np.inf), np.nextafter(exact, -np.inf)]
            rows[column] = rng.choice(np.concatenate(near), len(rows))
        return rows

    def check(self, *queries: str, features: list[str] = NUMBERS + CATEGORIES) -> None:
        for query in queries:
            with self.subTest(query):
                model = self.train(query, features)
                self.assert_agrees(model, self.probes())
                if re.match(r"\w+_(tree|forest|boosting)", query) and "size" in features:
                    self.assert_agrees(model, self.on_thresholds(model))

    def test_linear_models(self) -> None:
        self.check(
            "linear_regression&target=price",
            "linear_regression&target=price&alpha=2&scale=true&fit_intercept=false",
            "logistic_regression&target=sold",
            "logistic_regression&target=grade",
        )

    def test_classes_keep_their_type(self) -> None:
        query = "logistic_regression&task=classification&target="
        self.check(query + "stars", query + "half", query + "flag")
        metadata = self.export(self.train(query + "stars")).get_modelmeta().custom_metadata_map
        self.assertEqual(json.loads(metadata["classes"]), [0, 10, 20, 30])

    def test_svms(self) -> None:
        for kernel in KERNELS:
            query = f"svm&kernel={kernel}&target="
            self.check(query + "price", query + "sold&probability=true")
            self.check(query + "grade&probability=true")
        self.check("svm&target=price&epsilon=100")  # it has no support vectors

    def test_the_scores_of_svms_are_those_of_v1(self) -> None:
        rows = self.probes()
        body = rows.to_csv(index=False).encode()
        targets = ["sold", "grade", "sold&threshold=0.4&positive=no"]
        for query in (f"svm&kernel={k}&target={t}" for k in KERNELS for t in targets):
            with self.subTest(query):
                model = self.train(query)
                expected = self.call(f"/v1/models/{model}/predict", body)["scores"]
                found = self.assert_agrees(model, rows)["scores"]
                np.testing.assert_allclose(found.squeeze(), expected, rtol=0, atol=1e-5)

    def test_trees_and_forests(self) -> None:
        for algorithm in "decision_tree", "random_forest&n_estimators=20":
            self.check(
                f"{algorithm}&target=price",
                f"{algorithm}&target=sold",
                f"{algorithm}&target=grade&min_samples_leaf=5&class_weight=balanced",
                f"{algorithm}&target=grade&split=multiway",
            )
        self.check("decision_tree&target=price&ccp_alpha=1e30", features=["count"])  # one leaf

    def test_boosting(self) -> None:
        losses = ["squared_error", "absolute_error", "quantile&quantile=0.8", "poisson", "gamma"]
        targets = ["sold", "grade", "sold&grow_policy=symmetric"]
        targets += [f"price&loss={loss}" for loss in losses]
        self.check(*(f"gradient_boosting&max_iter=40&target={target}" for target in targets))

    def test_blends(self) -> None:
        def members(*algorithms: tuple[str, dict[str, Any]]) -> str:
            listed = [dict(algorithm=a, params=p, weight=0.3) for a, p in algorithms]
            return "members=" + json.dumps(listed, separators=(",", ":"))

        trees = ("gradient_boosting", {"max_iter": 20}), ("random_forest", {"n_estimators": 10})
        numbers = members(*trees, ("linear_regression", {"alpha": 1}), ("svm", {}))
        classes = members(*trees, ("svm", {"probability": True}), ("naive_bayes", {"alpha": 0}))
        self.check(f"blend&target=price&{numbers}", f"blend&target=grade&{classes}")

    def test_naive_bayes(self) -> None:
        self.check(
            "naive_bayes&target=grade",
            "naive_bayes&target=sold&alpha=0",
            "naive_bayes&target=grade&distribution=bernoulli&binarize=3",
        )
        query = "naive_bayes&target=grade&distribution=multinomial"
        self.check(query, features=["count", "flat", "colour"])
        session = self.export(self.train(query, ["count", "flat"]))
        negative = feeds(session, pd.DataFrame(dict(count=[-1], flat=[7])))
        self.assertTrue(np.isnan(session.run(["predict_proba"], negative)[0]).all())

    def test_calibration_and_thresholds(self) -> None:
        self.check(
            "naive_bayes&target=sold&calibrate=true",
            "naive_bayes&target=grade&calibrate=true&alpha=0",
            "decision_tree&target=grade&calibrate=true",
            "logistic_regression&target=sold&calibrate=true&threshold=0.2&positive=no",
            "random_forest&n_estimators=10&target=sold&threshold=0.3&positive=yes",
            "random_forest&n_estimators=10&target=sold&threshold=0.3&positive=no",
        )

    def test_models_without_a_target(self) -> None:
        self.check(*(f"kmeans&metric={m}&n_init=1" for m in ("euclidean", "manhattan", "cosine")))
        self.check("pca&n_components=5", "pca&n_components=3&whiten=true&scale=false")
        self.check(*(f"kernel_pca&n_components=3&kernel={kernel}" for kernel in KERNELS))
        self.check("isolation_forest&n_estimators=20&contamination=0.2")

    def test_features_of_one_type(self) -> None:
        for features in NUMBERS, CATEGORIES:
            self.check(
                "svm&target=sold&probability=true",
                "gradient_boosting&max_iter=10&target=price",
                "decision_tree&target=grade",
                "naive_bayes&target=sold",
                "isolation_forest&n_estimators=10",
                features=features,
            )

    def test_a_batch_may_have_one_row_or_none(self) -> None:
        model = self.train("random_forest&n_estimators=5&target=grade")
        self.assert_agrees(model, self.probes()[:1])
        session = self.export(model)
        self.assertEqual(session.run(None, feeds(session, self.probes()[:0]))[1].shape, (0, 4))

    def test_a_date_is_refused(self) -> None:
        rows = self.table[["size", "price"]].assign(day=pd.date_range("2020-01-01", periods=700))
        query = "algorithm=linear_regression&target=price&wait=60"
        self.send(f"/v1/models/dated/train?{query}", rows.to_csv(index=False).encode())
        with self.assertRaisesRegex(Refusal, "422.*exclude=day"):
            self.export("dated")

    def test_the_recipe_in_the_manual(self) -> None:
        page = (Path(__file__).parents[3] / "docs/exchange.md").read_text()
        section = page.split("## Models out")[1]
        query = re.findall(r"/train\?([^']*)", section)[0]
        customers = self.send("/console/customers.csv")
        self.send(f"/v1/models/churn/train?{query}", customers)
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            Path("customers.csv").write_bytes(customers)
            Path("churn.onnx").write_bytes(self.send("/v1/models/churn/export?format=onnx"))
            names: dict[str, Any] = {}
            exec(re.findall(r"```python\n(.*?)```", section, re.DOTALL)[0], names)
        expected = self.call("/v1/models/churn/predict", customers)
        self.assertEqual(names["labels"].ravel().tolist(), expected["predictions"])
        np.testing.assert_allclose(names["probabilities"], expected["probabilities"], atol=1e-5)
