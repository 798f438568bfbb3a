"""One reference case: a training request, and the answers that fitd must give to it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tables import Table

Json = Any


def to_json(value: Any) -> Json:
    """Plain Python values. Floats keep 13 digits, more than any tolerance needs."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_json(item) for item in value]
    return float(f"{value:.13g}") if isinstance(value, float) else value


@dataclass
class Case:
    """tests/reference/cases.c describes the JSON form."""

    file: str
    query: dict[str, Json]
    expectations: list[Json] = field(default_factory=list)

    def expect(self, path: str, value: Any, **options: Json) -> None:
        self.expectations.append({"path": path, **options, "value": to_json(value)})

    def as_json(self) -> Json:
        query = {**self.query, "validation": "none"}
        return {"file": self.file, "query": query, "expect": self.expectations}


class TableCase(Case):
    """A case on a table, which it also encodes for scikit-learn as fitd does for itself.

    `x` and `x_new` are the encoded training rows and new rows, `y` is the target, and `weights`
    are those of the rows, or None.
    """

    def __init__(self, table: Table, features: list[str], **query: Json) -> None:
        super().__init__(f"{table.name}.csv", {**query, "features": ",".join(features)})
        assert table.new is not None
        self.new_file = f"{table.name}_new.csv"
        numbers = list(table.training[features].select_dtypes("number"))
        texts = [name for name in features if name == "note"]
        categories = [name for name in features if name not in numbers + texts]
        self.weights = table.training[query["weight"]].to_numpy() if "weight" in query else None
        scaler = StandardScaler() if query.get("scale") else "passthrough"
        encoder = make_column_transformer(
            (make_pipeline(SimpleImputer(), scaler), numbers),
            (OneHotEncoder(), categories),
            *[(CountVectorizer(), name) for name in texts],
            sparse_threshold=0,
        )
        self.features = features
        self.x = encoder.fit_transform(table.training)
        self.x_new = encoder.transform(table.new)
        if self.weights is not None and query.get("scale"):
            count = len(numbers)
            scaler = StandardScaler().fit(self.x[:, :count], sample_weight=self.weights)
            for x in self.x, self.x_new:
                x[:, :count] = scaler.transform(x[:, :count])
        self.y = table.training[query["target"]].to_numpy() if "target" in query else np.empty(0)

    def expect_reply(self, call: str, path: str, value: Any, **tolerance: float) -> None:
        """Expects a member of the reply when the new rows are sent to this call."""
        self.expect(path, value, call=call, file=self.new_file, **tolerance)

    def by_feature(self, values: Any) -> dict[str, float]:
        return dict(zip(self.features, values, strict=True))
