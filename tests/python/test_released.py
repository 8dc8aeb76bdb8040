"""Pickles that earlier releases wrote."""

import json
import pickle

import pytest
from numpy.testing import assert_allclose

import bochner
from conftest import ROOT


@pytest.mark.parametrize("version", ["0.1.0"])
def test_pickled_models_reproduce_the_stored_forecasts(version):
    directory = ROOT / "tests" / "released" / version
    stored = pickle.loads((directory / "models.pickle").read_bytes())
    assert isinstance(stored["models"], bochner.Models)
    assert stored["model"].summary["points"] == 48
    models = {"model": stored["model"]} | {str(name): m for name, m in stored["models"].items()}
    forecasts = json.loads((directory / "models_pickle_forecasts.json").read_text())
    assert list(models) == list(forecasts)
    for name, expected in forecasts.items():
        actual = models[name].predict(horizon=4, device="cpu")
        assert [str(x) for x in actual.x] == expected.pop("x")
        for field, values in expected.items():
            assert_allclose(getattr(actual, field), values, rtol=1e-7)
