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

    `x` and `x_new` are the encoded training rows and new rows, and `y` is the target.
    """

    def __init__(self, table: Table, features: list[str], **query: Json) -> None:
        super().__init__(f"{table.name}.csv", {**query, "features": ",".join(features)})
        assert table.new is not None
        self.new_file = f"{table.name}_new.csv"
        numbers = list(table.training[features].select_dtypes("number"))
        texts = [name for name in features if name == "note"]
        categories = [name for name in features if name not in numbers + texts]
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
        self.y = table.training[query["target"]].to_numpy() if "target" in query else np.empty(0)

    def expect_reply(self, call: str, path: str, value: Any, **tolerance: float) -> None:
        """Expects a member of the reply when the new rows are sent to this call."""
        self.expect(path, value, call=call, file=self.new_file, **tolerance)

    def by_feature(self, values: Any) -> dict[str, float]:
        return dict(zip(self.features, values, strict=True))
