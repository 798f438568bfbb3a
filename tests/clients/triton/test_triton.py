"""The Open Inference Protocol, as the unmodified tritonclient.http speaks it. $FITD is the daemon.

Answers are compared with those of /v1 for the same rows."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

Array = np.ndarray[Any, Any]
TOKEN = "a-token-for-the-triton-tests"
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}
NUMERIC_TYPES = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64"


def await_address(daemon: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + 30
    while daemon.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"127\.0\.0\.1:\d+", log.read_text()):
            return found[0]
        time.sleep(0.02)
    raise RuntimeError(f"fitd did not start:\n{log.read_text()}")


def tensor(name: str, values: Array, binary: bool = True) -> triton.InferInput:
    result = triton.InferInput(name, list(values.shape), np_to_triton_dtype(values.dtype))
    return result.set_data_from_numpy(values, binary_data=binary)


class TritonClient(unittest.TestCase):
    address: str
    client: triton.InferenceServerClient
    points = np.random.default_rng(0).normal(size=(200, 3))

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="fitd-triton-")))
        (folder / "tokens").touch(0o600)
        (folder / "tokens").write_text(f"admin {TOKEN}\n")
        flags = ["--listen", "127.0.0.1:0", "--data-dir", folder / "data"]
        with open(folder / "log", "wb") as log:
            daemon = subprocess.Popen(
                [os.environ["FITD"], *flags, "--token-file", folder / "tokens"], stderr=log
            )
        cls.addClassCleanup(daemon.wait)
        cls.addClassCleanup(daemon.terminate)
        cls.address = await_address(daemon, folder / "log")
        cls.client = cls.enterClassContext(triton.InferenceServerClient(cls.address))

        rows = [dict(a=a, b=b, c=c, side="左" if a < b else "right") for a, b, c in cls.points]
        cls.train("side", "algorithm=logistic_regression&target=side", rows)
        cls.train("axes", "algorithm=pca&n_components=2&exclude=side", rows)
        cls.train("groups", "algorithm=kmeans&n_clusters=4&exclude=side", rows)
        plans = [
            dict(age=age, plan=plan, fee=age + fee)
            for age in (20, 30, 40)
            for plan, fee in (("basic", 0), ("plus", 100), (None, 500))
        ]
        cls.train("fee", "algorithm=linear_regression&target=fee&task=regression", plans)

    @classmethod
    def v1(cls, path: str, body: object, method: str = "POST") -> Any:
        url = f"http://{cls.address}/v1/models/{path}"
        request = urllib.request.Request(url, json.dumps(body).encode(), AUTHORIZED, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    @classmethod
    def train(cls, model: str, query: str, rows: object) -> None:
        cls.v1(f"{model}/train?wait=60&{query}", rows)

    def infer(self, model: str, *inputs: triton.InferInput, **options: Any) -> triton.InferResult:
        return self.client.infer(model, inputs, headers=dict(AUTHORIZED), **options)

    def assert_refused(self, status: int, words: str, *inputs: Any, **options: Any) -> None:
        with self.assertRaisesRegex(InferenceServerException, words) as caught:
            self.infer("side", *inputs, **options)
        self.assertEqual(caught.exception.status(), str(status))

    def test_health_needs_no_token(self) -> None:
        self.assertTrue(self.client.is_server_live())
        self.assertTrue(self.client.is_server_ready())
        with self.assertRaisesRegex(InferenceServerException, "token"):
            self.client.infer("side", [tensor("rows", self.points)])

    def test_metadata_readiness_and_index(self) -> None:
        server = self.client.get_server_metadata(headers=AUTHORIZED)
        self.assertIn("binary_tensor_data", server["extensions"])
        self.assertTrue(self.client.is_model_ready("side", "live", headers=AUTHORIZED))
        self.assertFalse(self.client.is_model_ready("side", "9", headers=AUTHORIZED))
        model = self.client.get_model_metadata("fee", headers=AUTHORIZED)
        inputs = [(each["name"], each["datatype"]) for each in model["inputs"]]
        self.assertEqual(inputs, [("age", "FP64"), ("plan", "BYTES")])
        index = self.client.get_model_repository_index(headers=AUTHORIZED)
        self.assertIn(dict(name="axes", version="1", state="READY", reason=""), index)

    def test_each_form_of_input_and_output_gives_the_same_bits(self) -> None:
        expected = self.v1("side/predict", self.points.tolist())
        for binary_in in (True, False):
            for binary_out in (True, False):
                outputs = [
                    triton.InferRequestedOutput("predict", binary_data=binary_out),
                    triton.InferRequestedOutput("predict_proba", binary_data=not binary_out),
                ]
                rows = tensor("rows", self.points, binary_in)
                result = self.infer("side", rows, outputs=outputs, request_id="r-1")
                labels = result.as_numpy("predict")[:, 0]
                texts = [label.decode() if binary_out else label for label in labels]
                self.assertEqual(texts, expected["predictions"])
                shares = result.as_numpy("predict_proba").tolist()
                self.assertEqual(shares, expected["probabilities"])
                self.assertEqual(result.get_response()["id"], "r-1")

    def test_every_numeric_type(self) -> None:
        for name in NUMERIC_TYPES.split():
            with self.subTest(name):
                signed = np.dtype(name).kind in "if"
                values = ((self.points if signed else self.points.clip(0)) * 20).astype(name)
                expected = self.v1("axes/transform", values.astype(float).tolist())
                result = self.infer("axes", tensor("rows", values))
                self.assertEqual(result.as_numpy("transform").tolist(), expected["projections"])

    def test_bf16(self) -> None:
        values = np.array([[1.5, -256, 0.09375]], dtype=np.float32)
        rows = triton.InferInput("rows", [1, 3], "BF16").set_data_from_numpy(values)
        expected = self.v1("axes/transform", values.tolist())["projections"]
        self.assertEqual(self.infer("axes", rows).as_numpy("transform").tolist(), expected)

    def test_nan_is_missing(self) -> None:
        expected = self.v1("axes/transform", [[1, None, 2]])["projections"]
        for binary in (True, False):
            result = self.infer("axes", tensor("rows", np.array([[1, np.nan, 2]]), binary))
            self.assertEqual(result.as_numpy("transform").tolist(), expected)

    def test_mixed_columns_apart_and_together(self) -> None:
        ages, plans = np.array([25, 35], np.int32), np.array([["plus"], [""]], object)
        apart = self.infer("fee", tensor("plan", plans), tensor("age", ages))
        np.testing.assert_allclose(apart.as_numpy("predict"), [[125], [535]])
        mixed = np.array([[25, "plus"], [35.0, np.nan]], object)
        together = self.infer("fee", tensor("rows", mixed))
        np.testing.assert_array_equal(together.as_numpy("predict"), apart.as_numpy("predict"))

    def test_a_warning_arrives(self) -> None:
        reply = self.infer("fee", tensor("row", np.array([25, "gold"], object))).get_response()
        self.assertEqual(json.loads(reply["parameters"]["warnings"])[0]["code"], "unseen_category")

    def test_a_large_batch_plain_and_compressed(self) -> None:
        expected = self.v1("groups/predict", self.points.tolist())["predictions"] * 1000
        rows = tensor("rows", np.tile(self.points, (1000, 1)))
        for way in (None, "gzip", "deflate"):
            result = self.infer(
                "groups",
                rows,
                request_compression_algorithm=way,
                response_compression_algorithm=way,
            )
            np.testing.assert_array_equal(result.as_numpy("predict")[:, 0], expected)

    def test_a_version_is_a_number_or_an_alias(self) -> None:
        for slope in (1, 2):
            line = [dict(x=x, y=slope * x) for x in range(4)]
            self.train("line", "algorithm=linear_regression&target=y", line)
        self.v1("line/aliases/stable", dict(version=1), "PUT")
        for version, slope in (("", 2), ("1", 1), ("stable", 1)):
            result = self.infer("line", tensor("any", np.array([10.0])), model_version=version)
            np.testing.assert_allclose(result.as_numpy("predict"), [[10 * slope]])
            self.assertEqual(result.get_response()["model_version"], str(slope))

    def test_refusals_reach_the_caller(self) -> None:
        rows = tensor("rows", self.points)
        self.assert_refused(400, r"\[rows, 3\]", tensor("rows", self.points[:, :2]))
        self.assert_refused(400, "shape", tensor("rows", self.points).set_shape([201, 3]))
        self.assert_refused(404, "no version 7", rows, model_version="7")
        top = triton.InferRequestedOutput("predict_proba", class_count=1)
        self.assert_refused(422, "classification", rows, outputs=[top])
        self.assert_refused(422, "shared_memory", rows.set_shared_memory("region", 4800))

    def test_the_manuals_example(self) -> None:
        rows = [dict(months=m, plan="basic", y="yes" if m < 9 else "no") for m in (2, 5, 24, 30)]
        self.train("renewal", "algorithm=decision_tree&target=y", rows)
        example = Path("docs/inference.md").read_text().split("```python")[1].split("```")[0]
        code = example.replace("localhost:8642", self.address)
        code = code.replace("[rows])", f"[rows], headers={AUTHORIZED})")
        printed = subprocess.check_output([sys.executable, "-c", code], text=True)
        self.assertEqual(printed, example.split("# ")[-1])
