"""Many series in one call, where one that fails leaves the others alone."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

from bochner import _core
from bochner._arrays import Values, is_pandas
from bochner._data import Data, index_is_x, read_data
from bochner.errors import InputError

#: A dict or a list of series, a DataFrame with a column for each, or a pandas groupby.
ManySeries: TypeAlias = Any
Result = TypeVar("Result")


class Many(dict[Any, Result], Generic[Result]):
    """The result of each series that has one, by its name."""

    @property
    def errors(self) -> dict[Any, str]:
        """Why each of the others has none."""
        errors: dict[Any, str] = vars(self).setdefault("_errors", {})
        return errors


def _named(series: ManySeries) -> Iterable[tuple[Hashable, Values]]:
    if is_pandas(series, "DataFrame"):
        if index_is_x(series):
            return series.items()  # type: ignore[no-any-return]
        return [(name, (series.iloc[:, 0], y)) for name, y in series.iloc[:, 1:].items()]
    if isinstance(series, Mapping):
        return series.items()
    if is_pandas(series, "api.typing.DataFrameGroupBy"):
        keys = series.keys if isinstance(series.keys, list) else [series.keys]
        labels = [key for key in keys if isinstance(key, Hashable)]
        return [(name, rows.drop(columns=labels, errors="ignore")) for name, rows in series]
    if is_pandas(series, "api.typing.SeriesGroupBy"):
        return list(series)
    return enumerate(series)


def _read(one: Values, true_days: bool) -> Data:
    if not isinstance(one, Mapping):
        return read_data(one, None, None, None, true_days)
    if "y" not in one or not set(one) <= {"x", "y", "yerr", "regressors"}:
        raise InputError(f"a series has y and perhaps x, yerr and regressors, not {list(one)}")
    return read_data(one.get("x"), one["y"], one.get("yerr"), one.get("regressors"), true_days)


def run_many(
    series: ManySeries,
    true_days: bool,
    run: Callable[[list[_core.Table]], Sequence[Any]],
    convert: Callable[..., Result],
    results: Many[Result],
) -> None:
    """`run` gives a message for each table, or a tuple for `convert` to take after the data."""
    read: dict[Hashable, Data] = {}
    for name, one in _named(series):
        if name in read or name in results.errors:
            raise InputError(f"two series have the name {name!r}")
        try:
            read[name] = _read(one, true_days)
        except InputError as error:
            results.errors[name] = str(error)
    if len({data.axis.native.dated for data in read.values()}) > 1:
        raise InputError("x must be dates in all of the series or in none")
    outcomes = run([data.table() for data in read.values()]) if read else []
    store_outcomes(read, outcomes, convert, results, stacklevel=4)


def store_outcomes(
    inputs: Mapping[Hashable, Any],
    outcomes: Sequence[Any],
    convert: Callable[..., Result],
    results: Many[Result],
    stacklevel: int,
) -> None:
    """Stores each message in `results.errors`, and each tuple as `convert(input, *tuple)`.

    Warns if some series failed, and raises InputError if all did.
    """
    for (name, data), outcome in zip(inputs.items(), outcomes, strict=True):
        if isinstance(outcome, str):
            results.errors[name] = outcome
        else:
            results[name] = convert(data, *outcome)
    if results.errors:
        name, message = next(iter(results.errors.items()))
        if not results:
            raise InputError(f"every series failed; {name!r}: {message}")
        warnings.warn(
            f"{len(results.errors)} series failed, and .errors says why; {name!r}: {message}",
            RuntimeWarning,
            stacklevel=stacklevel,
        )
