"""Imported models predict and explain as LightGBM and XGBoost do."""

import json
import pickle
import tempfile
import urllib.parse
from pathlib import Path
from warnings import catch_warnings

import lightgbm
import numpy as np
import pandas as pd
import xgboost

from fitd import Refusal
from test_onnx import OnnxTest

ROWS = 600
ROUNDS = 8
LEVELS = {
    "colour": ["red", "NA", "grün", "blue", "None"],
    "town": [f"t{i}" for i in range(90)],
    "floor": [30, 10, 20],
}


def make_table(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "unit price": rng.normal(size=ROWS),
            "colour": None,
            "count": rng.integers(-2, 3, ROWS).astype(float),
            "town": None,
            "flag": rng.random(ROWS) < 0.4,
            "floor": None,
            "whole": rng.normal(size=ROWS),
            "constant": 1.0,
        }
    )
    for name, levels in LEVELS.items():
        table[name] = pd.Categorical.from_codes(rng.integers(0, len(levels), ROWS), levels)
    for name in ["unit price", "colour", "count"]:
        table.loc[rng.random(ROWS) < 0.15, name] = np.nan
    return table


def as_codes(table):
    codes = {name: table[name].cat.codes.replace(-1, np.nan) for name in LEVELS}
    return table.assign(**codes).astype(float)


TABLE = make_table(0)
CODES = as_codes(TABLE)
SIGNAL = (
    CODES["unit price"].fillna(2)
    + 2 * (CODES["count"] == 0)
    + CODES["count"].fillna(0) / 2
    + CODES["colour"].fillna(1) % 2
    + CODES["town"] % 3
    + CODES["flag"]
    + CODES["floor"]
    + CODES["whole"]
).to_numpy()
NUMBER, POSITIVE = SIGNAL - 4, np.exp(SIGNAL / 4)
BINARY, THREE = (SIGNAL > 5).astype(int), np.digitize(SIGNAL, [3.5, 5.5])


def hard_rows(thresholds):
    """Rows with gaps in every column, zeros, and values on and beside each threshold."""
    rng = np.random.default_rng(1)
    table = make_table(1)
    for name, edges in thresholds.items():
        values = [0.0, -0.0, 1e-36, -1e-36, 1e9]
        for edge in np.clip(edges, -1e30, 1e30):
            below = np.nextafter(np.float32(edge), np.float32(-np.inf))
            for value in (
                edge,
                float(np.float32(edge)),
                (float(below) + float(np.float32(edge))) / 2,
            ):
                values += [value, np.nextafter(value, -np.inf), np.nextafter(value, np.inf)]
        table[name] = np.where(rng.random(ROWS) < 0.7, rng.choice(values, ROWS), table[name])
    for name in table.columns.drop("flag"):
        table.loc[rng.random(ROWS) < 0.08, name] = np.nan
    return table


def split_points(nodes, feature, threshold):
    return {
        name: nodes.loc[nodes[feature].isin([name, name.replace(" ", "_")]), threshold].astype(
            float
        )
        for name in ["unit price", "count", "whole"]
    }


def train_lightgbm(y, table=TABLE, categorical="auto", **params):
    defaults = dict(verbose=-1, num_threads=1, num_leaves=12, learning_rate=0.3)
    defaults |= dict(min_data_in_leaf=5, min_data_per_group=5, cat_smooth=1, min_data_in_bin=1)
    data = lightgbm.Dataset(table, y, categorical_feature=categorical)
    return lightgbm.train(defaults | params, data, ROUNDS)


def matrix(table, y=None, **more):
    return xgboost.DMatrix(table, y, enable_categorical=True, nthread=1, **more)


def train_xgboost(y, table=TABLE, **params):
    return xgboost.train(dict(nthread=1, max_depth=4) | params, matrix(table, y), ROUNDS)


def file_of(model):
    if isinstance(model, lightgbm.Booster):
        return model.model_to_string().encode()
    return bytes(model.save_raw("json"))


class ImportTest(OnnxTest):
    def load(self, model, file=None, **options):
        library = "lightgbm" if isinstance(model, lightgbm.Booster) else "xgboost"
        query = urllib.parse.urlencode({"format": library, "promote": "true"} | options)
        return self.call(f"/v1/models/m/import?{query}", file or file_of(model))

    def ask(self, call, rows):
        return self.call(f"/v1/models/m/{call}", rows.to_csv(index=False).encode())

    def assert_predicts(self, rows, expected, warnings=()):
        reply = self.ask("predict", rows)
        answers = np.array(reply.get("probabilities", reply["predictions"]))
        answers = answers[:, 1] if answers.ndim > expected.ndim else answers
        np.testing.assert_allclose(answers, expected, rtol=0, atol=1e-5)
        self.assertEqual({warning["code"] for warning in reply["warnings"]}, set(warnings))

        exported = self.assert_agrees("m", self.as_inputs(rows))
        answers = exported.get("predict_proba", exported["predict"])
        answers = answers[:, -1] if expected.ndim == 1 else answers
        np.testing.assert_allclose(answers, expected, rtol=0, atol=1e-5)

    def as_inputs(self, rows):
        """The rows as the ONNX file takes them, which is with each level as a string."""

        def spelt(cell):
            return "" if pd.isna(cell) else cell if isinstance(cell, str) else f"{cell:g}"

        features = self.call("/v1/models/m")["features"]
        rows = rows.set_axis([feature["name"] for feature in features], axis=1)
        categories = [feature["name"] for feature in features if feature["type"] == "category"]
        return rows.assign(**{name: [spelt(cell) for cell in rows[name]] for name in categories})

    def assert_explains(self, rows, expected):
        """`expected` has each class's contributions and base; the last class is compared."""
        expected = expected[:40].reshape(40, -1, len(rows.columns) + 1)
        call = "explain?class=2" if expected.shape[1] == 3 else "explain"
        explanations = self.ask(call, rows[:40])["explanations"]
        names = [feature["name"] for feature in self.call("/v1/models/m")["features"]]
        answers = [
            [e["contributions"].get(n, 0) for n in names] + [e["base"]] for e in explanations
        ]
        np.testing.assert_allclose(answers, expected[:, -1], rtol=0, atol=1e-5)

    def assert_refused(self, words, model, file=None, **options):
        with self.assertRaisesRegex(Refusal, f"^422 .*{words}"):
            self.load(model, file, **options)


class LightGBM(ImportTest):
    def test_objectives_and_modes(self):
        forest = dict(boosting="rf", bagging_freq=1, bagging_fraction=0.7)
        for y, params, scale in [
            (BINARY, dict(objective="binary"), 1),
            (BINARY, dict(objective="binary", sigmoid=0.6), 0.6),
            (BINARY, dict(objective="cross_entropy"), 1),
            (BINARY, dict(objective="binary", **forest), 1 / ROUNDS),
            (BINARY, dict(objective="multiclass", num_class=2), None),
            (THREE, dict(objective="multiclass", num_class=3), 1),
            (THREE, dict(objective="multiclass", num_class=3, **forest), 1 / ROUNDS),
            (NUMBER, dict(reg_sqrt=True), 1),
            (NUMBER, dict(zero_as_missing=True), 1),
            (NUMBER, dict(use_missing=False), 1),
            (NUMBER, dict(boosting="dart", drop_rate=0.5, skip_drop=0), 1),
            (NUMBER, dict(min_gain_to_split=1e9), 1),
            *[(NUMBER, dict(objective=o), 1) for o in ["l2", "l1", "huber", "fair", "mape"]],
            (NUMBER, dict(objective="quantile", alpha=0.8), 1),
            *[(POSITIVE, dict(objective=o), 1) for o in ["poisson", "gamma", "tweedie"]],
        ]:
            with self.subTest(**params):
                model = train_lightgbm(y, **params)
                nodes = model.trees_to_dataframe()
                rows = hard_rows(split_points(nodes, "split_feature", "threshold"))
                self.assertEqual(self.load(model)["warnings"], [])
                self.assert_predicts(rows, model.predict(rows))
                if scale:
                    self.assert_explains(rows, scale * model.predict(rows[:40], pred_contrib=True))

    def test_unseen_levels(self):
        model = train_lightgbm(NUMBER)
        rows = hard_rows({})
        rows["colour"] = rows["colour"].cat.rename_categories({"red": "pink"})
        rows["town"] = rows["town"].cat.rename_categories({"t1": "new", "t2": "newer"})
        self.load(model)
        self.assert_predicts(rows, model.predict(rows), ["unseen_category"])

    def test_ordered_categories_are_split_as_numbers(self):
        def ordered(table):
            return table.assign(floor=table["floor"].cat.as_ordered())

        for zero_as_missing in [False, True]:
            model = train_lightgbm(NUMBER, ordered(TABLE), zero_as_missing=zero_as_missing)
            rows = ordered(hard_rows({}))
            self.load(model)
            self.assert_predicts(rows, model.predict(rows))

    def test_categories_among_features_that_cannot_be_split(self):
        rare = pd.Categorical(np.where(np.arange(ROWS) == 0, "gravel", "paved"))
        table = TABLE.assign(street=rare, pool=0.0, roof=TABLE["colour"], flat=1.0)
        model = train_lightgbm(NUMBER, table)
        self.assertRegex(file_of(model), b"feature_infos=.* none none none [-0-9:]+ none\n")
        self.load(model)
        self.assert_predicts(table, model.predict(table))

    def test_levels_that_may_be_of_either_column(self):
        table = pd.DataFrame({"a": CODES["floor"], "floor": TABLE["floor"].cat.as_ordered()})
        model = train_lightgbm(NUMBER, table.assign(a=CODES["town"] % 3))
        self.assert_refused("which columns they are", model)
        self.load(model, categories=json.dumps({"floor": LEVELS["floor"]}))
        self.assert_predicts(table, model.predict(table))

    def test_codes_with_no_names(self):
        model = train_lightgbm(NUMBER, CODES.to_numpy(), categorical=[1, 3, 5])
        rows = hard_rows({})
        document = self.load(model, features=",".join(TABLE))
        self.assertEqual(document["warnings"][0]["code"], "levels_unnamed")
        codes = as_codes(rows).replace({"town": {1: 500}})
        self.assert_predicts(codes, model.predict(codes.to_numpy()))
        self.load(model, features=",".join(TABLE), categories=json.dumps(LEVELS))
        self.assert_predicts(rows, model.predict(as_codes(rows).to_numpy()))

    def test_classes_in_any_order(self):
        for y, classes, params in [
            (BINARY, ["stay", "leave"], dict(objective="binary")),
            (THREE, ["low", "mid", "high"], dict(objective="multiclass", num_class=3)),
        ]:
            model = train_lightgbm(y, **params)
            self.load(model, classes=",".join(classes))
            expected = model.predict(TABLE)
            expected = np.c_[1 - expected, expected] if expected.ndim == 1 else expected
            self.assert_predicts(TABLE, expected[:, np.argsort(classes)])
            accuracy = self.ask("evaluate", TABLE.assign(y=np.take(classes, y)))["metrics"][
                "accuracy"
            ]
            self.assertAlmostEqual(accuracy, np.mean(expected.argmax(axis=1) == y))

    def test_refusals(self):
        model = train_lightgbm(NUMBER)
        self.assert_refused("pickle", model, pickle.dumps(model))
        self.assert_refused("dump_model", model, json.dumps(model.dump_model()).encode())
        self.assert_refused("linear trees", train_lightgbm(NUMBER, linear_tree=True))
        self.assert_refused("multiclassova", train_lightgbm(THREE, objective="ova", num_class=3))
        ranked = lightgbm.Dataset(TABLE, THREE, group=[ROWS])
        ranker = lightgbm.train(dict(objective="lambdarank", verbose=-1, num_threads=1), ranked, 1)
        self.assert_refused("lambdarank", ranker)
        custom = train_lightgbm(NUMBER, objective=lambda f, _: (f - NUMBER, np.ones(ROWS)))
        self.assert_refused("objective custom", custom)


class XGBoost(ImportTest):
    def test_objectives_and_modes(self):
        forest = dict(num_parallel_tree=3, subsample=0.7)
        numbers = ["reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"]
        amounts = ["count:poisson", "reg:gamma", "reg:tweedie", "reg:squaredlogerror"]
        for y, params in [
            (BINARY, dict(objective="binary:logistic")),
            (BINARY, dict(objective="reg:logistic", base_score=0.2)),
            (THREE, dict(objective="multi:softprob", num_class=3)),
            (THREE, dict(objective="multi:softprob", num_class=3, **forest)),
            (NUMBER, dict(rate_drop=0.5)),
            (NUMBER, dict(max_cat_to_onehot=100)),
            (NUMBER, dict(gamma=1e9)),
            (NUMBER, dict(objective="reg:quantileerror", quantile_alpha=0.8)),
            *[(NUMBER, dict(objective=objective)) for objective in numbers],
            *[(POSITIVE, dict(objective=objective)) for objective in amounts],
        ]:
            with self.subTest(**params):
                model = train_xgboost(y, **params)
                rows = hard_rows(split_points(model.trees_to_dataframe(), "Feature", "Split"))
                self.assertEqual(self.load(model)["warnings"], [])
                self.assert_predicts(rows, model.predict(matrix(rows)))
                self.assert_explains(rows, model.predict(matrix(rows[:40]), pred_contribs=True))

    def test_pruned_trees(self):
        model = train_xgboost(NUMBER, CODES, tree_method="exact", gamma=30, max_depth=6)
        self.assertRegex(file_of(model), b'"num_deleted":"[1-9]')
        self.load(model)
        self.assert_predicts(CODES, model.predict(matrix(CODES)))

    def test_an_unseen_level_is_missing(self):
        model = train_xgboost(NUMBER)
        rows = hard_rows({})
        sent = rows.assign(town=rows["town"].cat.add_categories("new").fillna("new"))
        self.load(model)
        self.assert_predicts(sent, model.predict(matrix(rows)), ["unseen_category"])

    def test_codes_with_no_names(self):
        def plain(table, y=None):
            types = ["c" if name in LEVELS else "q" for name in TABLE]
            return matrix(table.to_numpy(), y, feature_types=types)

        model = xgboost.train(dict(nthread=1, max_depth=4), plain(CODES, NUMBER), ROUNDS)
        rows = hard_rows({})
        codes = as_codes(rows).replace({"town": {1: 500}})
        self.load(model)
        numbered = codes.set_axis([f"f{j}" for j in range(codes.shape[1])], axis=1)
        self.assert_predicts(numbered, model.predict(plain(codes)))
        self.load(model, features=",".join(TABLE), categories=json.dumps(LEVELS))
        self.assert_predicts(rows, model.predict(plain(as_codes(rows))))

    def test_early_stopping(self):
        fitted = xgboost.XGBClassifier(
            n_jobs=1, num_parallel_tree=2, early_stopping_rounds=3, enable_categorical=True
        )
        noisy = np.where(np.arange(ROWS) % 3, THREE, THREE[::-1])
        fitted.fit(TABLE, THREE, eval_set=[(TABLE, noisy)], verbose=False)
        booster = fitted.get_booster()
        with tempfile.TemporaryDirectory() as folder:
            fitted.save_model(Path(folder, "model.json"))
            document = self.load(booster, Path(folder, "model.json").read_bytes())
        self.assertEqual(document["warnings"][0]["code"], "best_iteration")
        self.assert_predicts(TABLE, fitted.predict_proba(TABLE))
        self.load(booster)
        self.assert_predicts(TABLE, booster.predict(matrix(TABLE)))
        self.load(booster, rounds=fitted.best_iteration + 1)
        self.assert_predicts(TABLE, fitted.predict_proba(TABLE))

    def test_refusals(self):
        model = train_xgboost(NUMBER)
        self.assert_refused("UBJSON", model, bytes(model.save_raw("ubj")))
        self.assert_refused("pickle", model, pickle.dumps(model))
        dump = "[" + ",".join(model.get_dump(dump_format="json")) + "]"
        self.assert_refused("dump_model", model, dump.encode())
        self.assert_refused("list of trees", model, model.save_config().encode())
        with catch_warnings(action="ignore"):  # gblinear is deprecated
            linear = xgboost.train(dict(booster="gblinear", nthread=1), matrix(CODES, NUMBER), 1)
            self.assert_refused("gblinear", linear)
        self.assert_refused("rank:ndcg", train_xgboost(THREE, objective="rank:ndcg"))
        pair = np.c_[NUMBER, POSITIVE]
        self.assert_refused("several targets", train_xgboost(pair))
        vector = train_xgboost(pair, CODES, multi_strategy="multi_output_tree")
        self.assert_refused("several outputs", vector)
