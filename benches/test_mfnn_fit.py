"""MFNN's fitting time beside PyTorch."""

import time

import numpy as np
import pytest

from benches.datasets import THREADS
from benches.histories import generated
from edutree import MFNNRegressor
from edutree.evaluation.models import make_model
from edutree.neural.features import Features
from edutree.neural.network import EMBEDDING_SIZE

SETTINGS = {"short_term_size": 128, "batch_size": 32, "max_epochs": 10, "fusion_size": 32}


def fit_edutree(data):
    model = MFNNRegressor.published(data.history, random_state=0, **SETTINGS)
    return model.fit(data.X, data.y).predict(data.X)


def fit_pytorch(data):
    """The same layers on the same inputs, but without the skipping of missed exams."""
    import torch
    from torch import nn

    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    features = Features.of(data.X, data.history, None, None)
    inputs = features.inputs(features.read(features.select(data.X)))
    exams, numbers = (torch.tensor(part).float() for part in (inputs.exams, inputs.numbers))
    codes = torch.tensor(inputs.codes).long()
    targets = torch.tensor(((data.y - data.y.mean()) / data.y.std()).to_numpy()).float()
    size = SETTINGS["short_term_size"]
    lstm = nn.LSTM(exams.shape[2], size, batch_first=True)
    embedding = nn.Embedding(features.n_codes, EMBEDDING_SIZE)
    background = nn.Linear(codes.shape[1] * EMBEDDING_SIZE + numbers.shape[1], 32)
    head = nn.Sequential(nn.Linear(size + 32, 32), nn.ReLU(), nn.Linear(32, 1))
    layers = nn.ModuleList([lstm, embedding, background, head])
    adam = torch.optim.Adam(layers.parameters(), lr=0.001, fused=True)

    def forward(rows):
        long_term = background(torch.cat([embedding(codes[rows]).flatten(1), numbers[rows]], 1))
        return head(torch.cat([lstm(exams[rows])[1][0][0], long_term.relu()], 1))[:, 0]

    for _ in range(SETTINGS["max_epochs"]):
        for rows in torch.randperm(len(targets)).split(SETTINGS["batch_size"]):
            adam.zero_grad()
            nn.functional.mse_loss(forward(rows), targets[rows]).backward()
            adam.step()
    with torch.no_grad():
        return forward(slice(None)).numpy() * data.y.std() + data.y.mean()


def load_libraries(side):
    """Importing is left out of both sides' times; compiling is not."""
    for module in ("edutree.neural.steps",) if side == "edutree" else ("torch", "torch._dynamo"):
        __import__(module)


@pytest.mark.parametrize(("side", "fit"), [("edutree", fit_edutree), ("PyTorch", fit_pytorch)])
def test_fit(side, fit, record_seconds, record, fresh_process):
    data = generated(9000)
    fresh_process(load_libraries, side)
    for case in ("first fit of a process", "later fit"):
        start = time.perf_counter()
        predicted = fresh_process(fit, data)
        record_seconds("MFNN fit, 10 epochs", case, {side: time.perf_counter() - start})
        record("MFNN: training RMSE", case, **{side: np.sqrt(np.mean((predicted - data.y) ** 2))})


def fold_seconds():
    load_libraries("edutree")
    data, seconds = generated(1000), {}
    for fold, share in enumerate([0.2, 0.21, 0.3], 1):
        train, _ = data.split(share, fold)
        model = make_model("mfnn", "regression", history=data.history, max_epochs=5)
        start = time.perf_counter()
        model.fit(data.X.iloc[train], data.y.iloc[train])
        seconds[f"fit {fold}"] = time.perf_counter() - start
    return seconds


def test_only_the_first_fit_compiles(record, fresh_process):
    record("MFNN: seconds", "1,000 students, 5 epochs", **fresh_process(fold_seconds))
