"""Fits of one series, and of many."""

from collections.abc import Collection, Mapping
from typing import Any, Self

from bochner import _core
from bochner._arrays import Values
from bochner._data import read_data
from bochner._files import read_models, write_models
from bochner._many import Many, ManySeries, run_many, store_outcomes
from bochner._model import Model
from bochner._options import (
    FITTING,
    FORECASTING,
    Observer,
    Option,
    to_callback,
    to_json,
    to_settings,
)
from bochner._report import FilePath, Report
from bochner._results import Forecast
from bochner.errors import InputError


def search_settings(options: Mapping[str, Any], topics: Collection[_core.Topic]) -> _core.Settings:
    """As `to_settings`, with the options that are objects rather than text."""
    texts = dict(options)
    communicator = texts.pop("communicator", None)
    in_memory = isinstance(texts.get("warm_start"), Model | Mapping)
    start = texts.pop("warm_start") if in_memory else None
    settings = to_settings(texts, topics)
    if communicator is not None:
        _core.share_among(settings, communicator.py2f())
    if isinstance(start, Model):
        _core.start_from_model(settings, start._native)
    elif start is not None:
        _core.start_from_parameters(settings, to_json(start))
    return settings


def fit(
    x: Values,
    y: Values = None,
    *,
    yerr: Values = None,
    regressors: Values = None,
    true_days: bool = False,
    progress: Observer | None = None,
    **options: Option,
) -> Model:
    """Fits one series.

    x holds numbers or dates, in any order. A y that is NaN or masked is left out. Without y, the
    first argument holds both: a Series, a DataFrame, or just the values at x = 0, 1, 2 and so on.

    `yerr` is the standard error of each y, or one for all. `regressors` are known covariates: a
    DataFrame, a dict of columns, or an array with a row for each point. `true_days` keeps months
    and working days from becoming even steps. `progress` is called now and then on this thread,
    and an exception from it abandons the fit.

    The options are the command's, such as `kernel="sm(10)+rbf"`, `inference="ml"`, `season=12`,
    `seed=1`, `time_limit=30` and `device="cuda"`. `describe_options()` lists them all.
    With `communicator=`, one of mpi4py, its ranks share the work and all get the model.
    """
    settings = search_settings(options, FITTING)
    data = read_data(x, y, yerr, regressors, true_days)
    return Model._fitted(data, *_core.fit(data.table(), settings, to_callback(progress)))


class Models(Many[Model]):
    """A dict of models by the names of their series."""

    def _entries(self) -> list[tuple[str, _core.Model]]:
        entries = [(str(name), model._native) for name, model in self.items()]
        if len(dict(entries)) < len(entries) or not entries:
            raise InputError("there must be some models, whose names differ as text")
        return entries

    def predict(
        self,
        x: Values = None,
        *,
        horizon: int | None = None,
        regressors: Mapping[Any, Values] | None = None,
        **options: Option,
    ) -> Many[Forecast]:
        """Each model's `predict`, computed in batches. `regressors` is a dict by series name.

        A series that fails goes into the result's `errors`, with a warning.
        """
        settings = to_settings(options, FORECASTING)
        forecasts = Many[Forecast]()
        requests, x_values = [], {}
        for name, model in self.items():
            try:
                at, x_values[name] = model._targets(x, horizon, (regressors or {}).get(name))
                requests.append((model._native, at))
            except InputError as error:
                forecasts.errors[name] = str(error)
        outcomes = _core.predict_many(requests, settings)
        store_outcomes(x_values, outcomes, Forecast, forecasts, stacklevel=3)
        return forecasts

    def plot(self, *, title: str = "", **options: Option) -> Report:
        """An overview of all the series, to show or to save."""
        settings = to_settings(options, FORECASTING)
        return Report._of(*_core.overview(self._entries(), title, settings))

    def save(self, path: FilePath) -> None:
        """Writes one model.json, as the command does for many series. Names become text."""
        write_models(_core.ModelFile.of(self._entries(), "", "group"), path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Reads a model.json, given itself or by its folder."""
        return cls({name: Model._loaded(native, "") for name, native in read_models(path).entries})


def fit_many(
    series: ManySeries,
    *,
    true_days: bool = False,
    progress: Observer | None = None,
    **options: Option,
) -> Models:
    """Fits many series side by side, each as `fit` would.

    `series` is a DataFrame with a column for each, a pandas groupby, or a dict or a list. An entry
    is a pair (x, y), whatever `fit` takes alone, or a dict of x, y, yerr and regressors. A series
    that fails goes into the result's `errors`, with a warning.
    """
    settings = search_settings(options, FITTING)
    models = Models()
    run_many(
        series,
        true_days,
        lambda tables: _core.fit_many(tables, settings, to_callback(progress)),
        Model._fitted,
        models,
    )
    return models
