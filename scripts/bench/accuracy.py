"""Compares the error of fitd's default model with those of three boosting libraries' defaults."""

import argparse
import csv
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import metrics, model_selection

from harness import CORES, SCRIPTS, Server, data_folder, fitd, print_table

SEEDS = (0, 1)
PEERS = ("LightGBM", "XGBoost", "CatBoost")


@dataclass(frozen=True)
class Task:
    table: str
    target: str
    kind: str  # classification or regression
    exclude: list[str]

    @property
    def has_classes(self) -> bool:
        return self.kind == "classification"


@dataclass(frozen=True)
class Result:
    error: float
    seconds: float


def read_tasks(folder: Path) -> list[Task]:
    own = folder / "tasks.csv"
    with (own if own.exists() else SCRIPTS / "accuracy_tasks.csv").open(newline="") as file:
        return [
            Task(row["table"], row["target"], row["task"], (row.get("exclude") or "").split(";"))
            for row in csv.DictReader(file)
        ]


def read_table(path: Path, task: Task) -> pd.DataFrame:
    """The distinct rows, under plain column names that every library accepts. The target is y."""
    rows = pd.read_csv(path, sep=None, engine="python", skipinitialspace=True, encoding="utf-8-sig")
    rows = rows.drop(columns=[name for name in task.exclude if name])
    rows = rows.drop_duplicates().dropna(subset=task.target)
    y = rows.pop(task.target)
    rows = rows.set_axis([f"c{j}" for j in range(rows.shape[1])], axis="columns")
    for name in rows.select_dtypes(exclude="number").columns:
        rows[name] = rows[name].astype(object).fillna("none").astype(str).astype("category")
    return rows.assign(y=y.astype("category").cat.codes if task.has_classes else y)


def error_of(y: Any, predicted: Any) -> float:
    """RMSE for a number, 1 - AUC for the probabilities of two classes, and log loss for more."""
    values = np.asarray(predicted, dtype=float)
    if values.ndim == 1:
        return float(metrics.root_mean_squared_error(y, values))
    if values.shape[1] == 2:
        return 1 - float(metrics.roc_auc_score(y, values[:, 1]))
    values /= values.sum(axis=1, keepdims=True)
    return float(metrics.log_loss(y, values, labels=range(values.shape[1])))


def peer_model(peer: str, task: Task, categories: list[str]) -> Any:
    kind, threads = "Classifier" if task.has_classes else "Regressor", len(CORES)
    if peer == "LightGBM":
        return getattr(lightgbm, f"LGBM{kind}")(n_jobs=threads, verbose=-1)
    if peer == "XGBoost":
        return getattr(xgboost, f"XGB{kind}")(n_jobs=threads, enable_categorical=True)
    return getattr(catboost, f"CatBoost{kind}")(
        thread_count=threads, cat_features=categories, verbose=0, allow_writing_files=False
    )


def run_peer(peer: str, task: Task, train: pd.DataFrame, test: pd.DataFrame) -> Result:
    model = peer_model(peer, task, list(train.select_dtypes("category").columns))
    started = time.perf_counter()
    model.fit(train.drop(columns="y"), train["y"])
    seconds = time.perf_counter() - started
    predict = model.predict_proba if task.has_classes else model.predict
    return Result(error_of(test["y"], predict(test.drop(columns="y"))), seconds)


def run_fitd(
    server: Server, algorithm: str, task: Task, train: pd.DataFrame, test: pd.DataFrame
) -> Result:
    query = f"algorithm={algorithm}&target=y&task={task.kind}&wait=900"
    body = train.to_csv(index=False).encode()
    started = time.perf_counter()
    server.call("POST", f"/v1/models/m/train?{query}", body)
    seconds = time.perf_counter() - started
    reply = server.call("POST", "/v1/models/m/predict", test.to_csv(index=False).encode())
    server.call("DELETE", "/v1/models/m")  # so that the next is not compared with this one
    predicted = reply["probabilities" if task.has_classes else "predictions"]
    return Result(error_of(test["y"], predicted), seconds)


def run_all(server: Server, algorithm: str, task: Task, rows: pd.DataFrame) -> list[Result]:
    """The results of fitd and then of each peer, averaged over the splits."""
    splits = []
    for seed in SEEDS:
        train, test = model_selection.train_test_split(
            rows,
            test_size=0.25,
            random_state=seed,
            stratify=rows["y"] if task.has_classes else None,
        )
        ours = run_fitd(server, algorithm, task, train, test)
        splits.append([ours, *(run_peer(peer, task, train, test) for peer in PEERS)])
    return [
        Result(fmean(run.error for run in runs), fmean(run.seconds for run in runs))
        for runs in zip(*splits)
    ]


def compare(folder: Path, tasks: list[Task], algorithm: str) -> None:
    lines, ratios = [], []
    with data_folder() as data, fitd(data) as server:
        for task in tasks:
            print(f"running {task.table}", file=sys.stderr)
            rows = read_table(folder / f"{task.table}.csv", task)
            ours, *peers = run_all(server, algorithm, task, rows)
            ratios.append([ours.error / peer.error for peer in peers])
            ratios[-1].append(ours.seconds / peers[-1].seconds)
            cells = [task.table, f"{len(rows):,}", f"{ours.error:.4g}", f"{ours.seconds:.2f}"]
            lines.append(cells + [f"{ratio:.3f}" for ratio in ratios[-1]])
    columns = list(zip(*ratios))
    lines.append(["geometric mean", "", "", "", *(f"**{geometric_mean(c):.3f}**" for c in columns)])
    lines.append(["worst", "", "", "", *(f"{max(column):.3f}" for column in columns)])
    errors = [f"error / {peer}'s" for peer in PEERS]
    print_table(["table", "rows", "error", "time, s", *errors, f"time / {PEERS[-1]}'s"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds TABLE.csv, and perhaps tasks.csv")
    parser.add_argument("tables", nargs="*", help="by default, all that have a task")
    parser.add_argument("--algorithm", default="auto")
    arguments = parser.parse_args()
    tasks = read_tasks(arguments.folder)
    if unknown := set(arguments.tables) - {task.table for task in tasks}:
        parser.error(f"{unknown.pop()} has no task; describe it in {arguments.folder}/tasks.csv")
    present = []
    for task in tasks:
        if arguments.tables and task.table not in arguments.tables:
            continue
        if (arguments.folder / f"{task.table}.csv").exists():
            present.append(task)
        else:
            print(f"skipping {task.table}: the folder has no {task.table}.csv", file=sys.stderr)
    if not present:
        parser.error(f"{arguments.folder} has none of the tables")
    os.sched_setaffinity(0, CORES)
    compare(arguments.folder, present, arguments.algorithm)


if __name__ == "__main__":
    main()
