"""The `[filters]` and `[features]` tables, which `program.toml` and `mlc.toml` share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal, cast

from pydantic import BeforeValidator

from ..devices import Device
from ..program import Axis, Feature, FeatureKind, Filter, FilterInput, FilterKind, Sensor, Signal
from ..program.filter_design import design, is_stable
from ..program.units import Dimension
from ..support.errors import MlcError, located, notes
from ..support.schema import Folded, Hertz, Number, OneOrMore, Schema
from .tree_building import find_name

_COEFFICIENTS = ("b1", "b2", "b3", "a2", "a3", "gain")


class _Record(Schema):
    input: Annotated[str, Folded]
    b1: Number | None = None
    b2: Number | None = None
    a2: Number | None = None
    fifo: bool = False

    def source(self, endings: Sequence[str]) -> tuple[Sensor, str]:
        sensor, _, ending = self.input.rpartition("_")
        if sensor not in tuple(Sensor) or ending not in endings:
            raise MlcError(
                f"the input {self.input!r} is unknown",
                f"Join one of {', '.join(Sensor)} and one of {', '.join(endings)}, as in acc_{endings[0]}.",
            )
        return Sensor(sensor), ending

    def coefficients(self, names: Sequence[str], taker: str) -> tuple[float, ...]:
        given = {name: value for name in _COEFFICIENTS if (value := getattr(self, name, None)) is not None}
        if given.keys() != set(names):
            wanted = f"the coefficients {', '.join(names)}" if names else "no coefficients"
            raise MlcError(f"{taker} takes {wanted}, and this has {', '.join(given) or 'none'}")
        return tuple(given[name] for name in names)


class FilterTable(_Record):
    kind: Annotated[Literal["low_pass", "high_pass", "band_pass", "iir1", "iir2"], Folded]
    cutoff: Annotated[tuple[Hertz, ...], OneOrMore] = ()
    order: Literal[1, 2] | None = None
    b3: Number | None = None
    a3: Number | None = None
    gain: Number | None = None


class FeatureTable(_Record):
    kind: Annotated[FeatureKind, Folded]
    filter: str | None = None
    absolute: bool = False
    threshold: Annotated[str, BeforeValidator(str)] | None = None


def _filter(name: str, table: FilterTable, rate: float) -> Filter:
    sensor, ending = table.source(("xyz", "v", "v2"))
    input = cast(FilterInput, ending)
    if table.order and (table.kind == "band_pass" or not table.cutoff):
        raise MlcError("only a low_pass or high_pass with a cutoff takes an order")
    if table.cutoff and table.kind.startswith("iir"):
        raise MlcError(f"an {table.kind} takes coefficients: with a cutoff, use low_pass or high_pass")
    if table.cutoff or table.kind == "low_pass":
        table.coefficients((), "a filter that is given by its cutoff")
        filter = design(table.kind, table.cutoff, table.order or 1, rate, sensor, input)
    else:
        kind = FilterKind(table.kind)
        taker = f"{kind} without a cutoff" if kind.endswith("pass") else kind
        filter = Filter(kind, sensor, input, table.coefficients(kind.coefficients, taker))
        if not is_stable(filter):
            notes.info(
                f"the filter {name} is unstable: its denominator is 1 + a2/z + a3/z², so check the signs"
            )
    return replace(filter, to_fifo=table.fifo, name=name)


def _feature(name: str, table: FeatureTable, filters: Sequence[Filter], device: Device) -> Feature:
    sensor, axis = table.source(tuple(Axis))
    signal = Signal(sensor, Axis(axis))
    if table.filter is not None:
        index = find_name(table.filter, {each.name: index for index, each in enumerate(filters)})
        if index is None:
            known = ", ".join(each.name for each in filters) or "nothing"
            raise MlcError(f"there is no filter {table.filter!r}", f"[filters] has {known}.")
        source = filters[index]
        if source.sensor != sensor or axis not in source.axes:
            gives = ", ".join(f"{source.sensor}_{each}" for each in source.axes)
            raise MlcError(f"the filter {source.name!r} gives {gives}, and the input is {table.input}")
        signal = replace(signal, filter=index)
    if table.threshold is not None and not table.kind.counts:
        raise MlcError("only zero crossings and peaks take a threshold")
    threshold = Dimension.of(signal).read(table.threshold or "0", device)
    coefficients = table.coefficients(table.kind.coefficients, table.kind)
    return Feature(table.kind, signal, table.absolute, threshold, coefficients, table.fifo, name)


def filters_and_features(
    filter_tables: Mapping[str, FilterTable],
    feature_tables: Mapping[str, FeatureTable],
    device: Device,
    rate: float,
) -> tuple[tuple[Filter, ...], tuple[Feature, ...]]:
    """Build the tables in the order written, for a core at `rate` Hz. `limits.check` checks the rest."""
    filters, features = [], []
    for name, filter_table in filter_tables.items():
        with located(f"filters.{name}"):
            filters.append(_filter(name, filter_table, rate))
    for name, feature_table in feature_tables.items():
        with located(f"features.{name}"):
            features.append(_feature(name, feature_table, filters, device))
    return tuple(filters), tuple(features)
