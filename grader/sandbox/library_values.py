"""The rows of the table of value types for pandas, SciPy and PyTorch. Each imports its package."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from grader.sandbox.values import Inexact, ValueType, checked, exactly

MAX_SPARSE_SIDE = 2**22
_NULLABLE = re.compile(r"(U?Int|Float)\d\d?|boolean|period\[[\w-]+\]")


def _pandas() -> list[ValueType]:
    import pandas as pd

    def split_column(values: Any) -> tuple[Any, ...]:
        """The values of a series or an index."""
        dtype = values.dtype
        if isinstance(dtype, np.dtype):
            return ("numpy", values.to_numpy())
        if isinstance(dtype, pd.CategoricalDtype):
            return ("category", values.array.codes, dtype.categories, bool(dtype.ordered))
        if isinstance(dtype, pd.DatetimeTZDtype):
            return ("zoned", values.array.tz_convert(None).to_numpy(), dtype.tz)
        if isinstance(dtype, pd.StringDtype):
            return ("text", values.tolist(), dtype.storage, dtype.na_value is pd.NA)
        if isinstance(dtype, pd.IntervalDtype):
            return ("interval", values.array.left, values.array.right, dtype.closed)
        return tuple(exactly(_NULLABLE.fullmatch(dtype.name), dtype.name, values.tolist()))

    def join_column(column: tuple[Any, ...]) -> Any:
        match column:
            case "numpy", np.ndarray(ndim=1) as values:
                return values
            case "category", np.ndarray() as codes, pd.Index() as categories, bool(ordered):
                return pd.Categorical.from_codes(codes, categories, ordered)
            case "zoned", np.ndarray(ndim=1) as moments, zone:
                return pd.DatetimeIndex(moments).tz_localize("UTC").tz_convert(zone).array
            case "text", list(texts), "python" | "pyarrow" as storage, bool(has_na):
                missing = {} if has_na else {"na_value": np.nan}
                return pd.array(texts, pd.StringDtype(storage, **missing))
            case "interval", pd.Index() as left, pd.Index() as right, str(closed):
                return pd.arrays.IntervalArray.from_arrays(left, right, closed)
            case str(name), list(items) if _NULLABLE.fullmatch(name):
                return pd.array(items, name)
        raise ValueError("not a column")

    def join_index(column: tuple[Any, ...], name: Any, step: str | None) -> Any:
        values = join_column(column)
        index = pd.Index(values, values.dtype, name=name, tupleize_cols=False)
        return type(index)(index, freq=step) if step else index

    def index_type(kind: Any) -> ValueType:
        has_step = kind in (pd.DatetimeIndex, pd.TimedeltaIndex)
        return ValueType(
            f"pandas.{kind.__name__}",
            kind,
            lambda i: (split_column(i), i.name, i.freqstr if has_step else None),
            join_index,
            (tuple, object, str | None),
            compared=list,
            show=lambda index: f"Index({index[:16].tolist()})",
        )

    def join_series(column: tuple[Any, ...], index: Any, name: Any, attrs: Any) -> Any:
        values = join_column(column)
        series = pd.Series(values, index, values.dtype, name)
        series.attrs = attrs
        return series

    def split_frame(frame: Any) -> Sequence[Any]:
        columns = [split_column(column) for _, column in frame.items()]
        return columns, frame.columns, frame.index, frame.attrs

    def join_frame(columns: list[Any], names: Any, index: Any, attrs: Any) -> Any:
        numbered = {
            number: pd.Series(values, dtype=object) if values.dtype == object else values
            for number, values in enumerate(map(join_column, columns))
        }
        frame = pd.DataFrame(numbered, copy=False) if numbered else pd.DataFrame(index=index)
        frame.index, frame.columns, frame.attrs = index, names, attrs
        return frame

    def cells(series: Any) -> Any:
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufc":
            return series.to_numpy()
        return [None if gap else cell for cell, gap in zip(series, series.isna(), strict=True)]

    def compared_frame(frame: Any) -> dict[str, Any]:
        labels = {"the columns": list(frame.columns), "the index": list(frame.index)}
        return labels | {f"column {name!r}": cells(column) for name, column in frame.items()}

    def show_frame(frame: Any) -> str:
        return f"<DataFrame of {len(frame):,} rows, with the columns {frame.columns[:16].tolist()}>"

    def row(kind: Any, *fields: Any, **more: Any) -> ValueType:
        return ValueType(f"pandas.{kind.__name__}", kind, *fields, **more)

    labelled = (pd.DatetimeIndex, pd.TimedeltaIndex, pd.PeriodIndex, pd.IntervalIndex)
    return [
        row(
            pd.DataFrame,
            split_frame,
            join_frame,
            (list, pd.Index, pd.Index, dict),
            pd.DataFrame.__init__,
            compared_frame,
            show_frame,
        ),
        row(
            pd.Series,
            lambda series: (split_column(series), series.index, series.name, series.attrs),
            join_series,
            (tuple, pd.Index, object, dict),
            pd.Series.__init__,
            lambda series: {"the index": list(series.index), "the values": cells(series)},
            lambda series: f"Series({series.iloc[:16].to_dict()})",
        ),
        *map(index_type, (pd.Index, pd.CategoricalIndex, *labelled)),
        row(
            pd.RangeIndex,
            lambda index: (range(index.start, index.stop, index.step), index.name),
            pd.RangeIndex.from_range,
            (range, object),
            compared=list,
        ),
        row(
            pd.MultiIndex,
            lambda index: (list(index.levels), list(index.codes), list(index.names)),
            lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
            (list, list, list),
            compared=list,
        ),
        row(pd.Categorical, lambda c: [split_column(pd.Series(c))], join_column, (tuple,)),
        row(
            pd.Timestamp,
            lambda moment: (moment.to_datetime64(), moment.tz),
            lambda utc, zone: (
                pd.Timestamp(utc, tz=zone and "UTC").tz_convert(zone) if zone else pd.Timestamp(utc)
            ),
            (np.datetime64, object),
        ),
        row(pd.Timedelta, lambda span: [span.to_timedelta64()], pd.Timedelta, (np.timedelta64,)),
        row(
            pd.Period,
            lambda period: (period.ordinal, period.freqstr),
            lambda ordinal, step: pd.Period(ordinal=ordinal, freq=step),
            (int, str),
        ),
        row(pd.Interval, lambda i: (i.left, i.right, i.closed), pd.Interval, (object, object, str)),
        row(type(pd.NaT), lambda _: (), lambda: pd.NaT, ()),
        row(type(pd.NA), lambda _: (), lambda: pd.NA, ()),
    ]


def _scipy() -> list[ValueType]:
    from scipy import sparse

    def fits(shape: Sequence[int]) -> bool:
        return len(shape) == 2 and max(shape) <= MAX_SPARSE_SIDE

    def split(matrix: Any) -> Sequence[Any]:
        entries = exactly(fits(matrix.shape), matrix)[0].tocoo()
        return entries.data, entries.row, entries.col, matrix.shape

    def matrix_type(kind: Any) -> ValueType:
        def join(values: Any, rows: Any, columns: Any, shape: tuple[int, int]) -> Any:
            return kind(sparse.coo_array((values, (rows, columns)), checked(shape, fits)))

        return ValueType(
            f"scipy.{kind.__name__}",
            kind,
            split,
            join,
            (np.ndarray, np.ndarray, np.ndarray, tuple),
            kind.__init__,
            compared,
            lambda matrix: f"<sparse matrix of shape {matrix.shape}>",
        )

    def compared(matrix: Any) -> Any:
        if matrix.shape[0] * matrix.shape[1] <= MAX_SPARSE_SIDE:
            return matrix.toarray()
        rows, columns, values = sparse.find(matrix)
        return {"the shape": matrix.shape, "the places": [rows, columns], "the values": values}

    return [
        matrix_type(getattr(sparse, f"{layout}_{flavour}"))
        for layout in ("coo", "csc", "csr", "dok", "lil")
        for flavour in ("array", "matrix")
    ]


def _torch() -> list[ValueType]:
    import torch

    def split(tensor: Any) -> Sequence[Any]:
        exactly(tensor.grad_fn is None and tensor.is_cpu)  # a graph can't leave its process
        try:
            values = tensor.detach().resolve_conj().resolve_neg().numpy()
        except TypeError:  # NumPy has no such type or layout
            raise Inexact from None
        return values, tensor.requires_grad, tensor.grad

    def join(values: Any, requires_grad: bool, gradient: Any) -> Any:
        tensor = torch.from_numpy(values).requires_grad_(requires_grad)
        tensor.grad = gradient
        return tensor

    def assign(old: Any, new: Any) -> None:
        old.detach().copy_(new.detach())
        old.requires_grad_(new.requires_grad).grad = new.grad

    return [
        ValueType(
            "torch.Tensor",
            torch.Tensor,
            split,
            join,
            (np.ndarray, bool, torch.Tensor | None),
            assign,
            lambda tensor: tensor.detach().numpy(),
            lambda t: f"<tensor of shape {tuple(t.shape)}>" if t.numel() > 16 else repr(t),
        ),
        ValueType("torch.Size", torch.Size, tuple, lambda *sizes: torch.Size(sizes)),
        ValueType(
            "torch.dtype",
            torch.dtype,
            lambda dtype: [str(dtype).removeprefix("torch.")],
            lambda name: checked(vars(torch)[name], lambda found: isinstance(found, torch.dtype)),
            (str,),
        ),
    ]


LIBRARIES: dict[str, Callable[[], list[ValueType]]] = {
    "pandas": cache(_pandas),
    "scipy": cache(_scipy),
    "torch": cache(_torch),
}
