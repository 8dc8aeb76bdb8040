"""Many series, and backtests."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bochner
from conftest import QUICK, command, wave

WIDE = pd.DataFrame(
    {"north": wave(period=12), "south": wave(period=5, seed=1)},
    index=pd.date_range("2020", periods=60, freq="MS", name="month"),
)
LONG = WIDE.reset_index().melt("month", var_name="shop")[["shop", "month", "value"]]
FLAGS = [part for name, value in QUICK.items() for part in (f"--{name}", value)]


@pytest.mark.parametrize(
    "series",
    [
        WIDE,
        WIDE.reset_index(),
        LONG.groupby("shop"),
        LONG.set_index("month").groupby("shop")["value"],
        {name: (WIDE.index, WIDE[name].to_numpy()) for name in WIDE},
        {name: {"x": WIDE.index, "y": WIDE[name]} for name in WIDE},
    ],
)
def test_each_series_is_fitted_as_it_would_be_alone(series):
    models = bochner.fit_many(series, **QUICK)
    assert {name: model.nll for name, model in models.items()} == {
        name: bochner.fit(WIDE[name], **QUICK).nll for name in WIDE
    }
    assert models["south"].horizon(1)[0] == pd.Timestamp("2025-01-01")


def test_a_series_fails_alone_and_is_reported():
    with pytest.warns(RuntimeWarning, match="2 series failed"):
        models = bochner.fit_many([[np.nan] * 3, wave(), [1j, 2]], **QUICK)
    assert list(models) == [1]
    assert "missing" in models.errors[0]
    assert "real numbers" in models.errors[2]
    assert pickle.loads(pickle.dumps(models)).errors == models.errors
    with pytest.raises(bochner.InputError, match="every series failed"):
        bochner.fit_many([[np.nan] * 3])


def test_many_models_share_a_file_with_the_command(tmp_path):
    models = bochner.fit_many(WIDE, **QUICK)
    models.save(tmp_path)
    assert "south,2025-01-01," in command("predict", tmp_path, "--horizon", 1)
    loaded = bochner.Models.load(tmp_path)
    assert_array_equal(loaded["south"].predict().mean, models["south"].predict().mean)
    assert "south" in loaded.plot().html
    with pytest.raises(bochner.InputError, match="holds 2 models"):
        bochner.load(tmp_path)


def test_backtests_are_those_of_the_command(tmp_path):
    WIDE.to_csv(tmp_path / "wide.csv")
    options = ("--horizon", 6, "--origins", 2, "--level", 0.5, *FLAGS)
    want = json.loads(command("backtest", tmp_path / "wide.csv", "--json", *options))
    test = bochner.backtest(WIDE["north"], horizon=6, origins=2, level=0.5, **QUICK)
    assert dataclasses.asdict(test.model) == want["model"]
    assert dataclasses.asdict(test.naive) == want["seasonal_naive"]
    assert (test.horizon, test.season) == (6, want["season"])
    assert [(str(each.x.date()), each.model.crps) for each in test.origins] == [
        (each["x"], each["model"]["crps"]) for each in want["origins"]
    ]
    assert bochner.backtest_many(WIDE, horizon=6, origins=2, level=0.5, **QUICK)["north"] == test
    with pytest.raises(bochner.InputError, match="too few points"):
        bochner.backtest(wave(), horizon=50)


def test_batched_forecasts_equal_those_of_each_model():
    models = bochner.fit_many(WIDE, **QUICK)
    models["priced"] = bochner.fit(WIDE["north"], regressors={"price": wave(seed=2)}, **QUICK)
    with pytest.warns(RuntimeWarning, match="1 series failed"):
        assert "price" in models.predict(horizon=3).errors["priced"]
    regressors = {"priced": {"price": [1, 2, 3]}}
    forecasts = models.predict(horizon=3, level=0.8, regressors=regressors, device="cpu")
    assert list(forecasts) == list(models)
    for name, model in models.items():
        expected = model.predict(
            horizon=3, level=0.8, regressors=regressors.get(name), device="cpu"
        )
        pd.testing.assert_frame_equal(
            forecasts[name].to_pandas(), expected.to_pandas(), check_exact=True
        )
