"""Serves one model from FastAPI on uvloop, with orjson and raw bodies.

Usage: peer_serve.py FILE PORT, where FILE is a pickled estimator, or an ONNX or Treelite model.
"""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import orjson
import treelite
import uvicorn
from fastapi import FastAPI, Request, Response

Predictor = Callable[[list[list[float]]], Any]


def onnx_predictor(path: Path) -> Predictor:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(path), options)
    return lambda rows: session.run(None, {"X": np.array(rows, dtype=np.float32)})


def treelite_predictor(path: Path) -> Predictor:
    model = treelite.Model.deserialize(path)

    def predict(rows: list[list[float]]) -> tuple[Any, Any]:
        probabilities = treelite.gtil.predict(model, np.array(rows), nthread=1)
        probabilities = probabilities.reshape(len(rows), -1)
        return probabilities[:, -1] > 0.5, probabilities

    return predict


def sklearn_predictor(path: Path) -> Predictor:
    model = pickle.loads(path.read_bytes())

    def predict(rows: list[list[float]]) -> tuple[Any, Any]:
        if hasattr(model, "predict_proba"):
            probabilities = np.ascontiguousarray(model.predict_proba(np.array(rows)))
            return probabilities.argmax(axis=1), probabilities
        scores = model.decision_function(np.array(rows))
        return scores > 0, scores

    return predict


def serve(path: Path, port: int) -> None:
    loaders = {".onnx": onnx_predictor, ".treelite": treelite_predictor}
    predictor = loaders.get(path.suffix, sklearn_predictor)(path)

    async def predict(request: Request) -> Response:
        body = orjson.loads(await request.body())
        labels, values = predictor(body["rows"] if "rows" in body else [list(body.values())])
        reply = {"predictions": labels, "values": values}
        text = orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)
        return Response(text, media_type="application/json")

    app = FastAPI()
    app.add_api_route("/predict", predict, methods=["POST"])
    uvicorn.run(app, port=port, loop="uvloop", http="httptools", log_level="error")


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]))
