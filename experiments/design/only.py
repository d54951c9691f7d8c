"""`--only`: the values of some axes that are to be kept."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ...corpora.errors import SpanrefError, unknown
from .factors import factor_name, factor_value, is_factor
from .regimes import canonical_regime


def axis_value(axis: str, written: Any) -> str:
    """A value as conditions have it, where it can be written in several ways."""
    if is_factor(axis):
        return factor_value(written)
    return canonical_regime(str(written)) if axis == "regime" else str(written)


def wanted_values(only: Mapping[str, Any]) -> dict[str, list[str]]:
    listed = {factor_name(k): v if isinstance(v, list | tuple) else [v] for k, v in only.items()}
    return {axis: [axis_value(axis, value) for value in listed[axis]] for axis in listed}


def check_wanted(
    wanted: Mapping[str, list[str]],
    axes: Collection[str],
    values_of: Callable[[str], Collection[str]],
    where: str,
) -> None:
    """Refuses an axis or a value that is not there. `where` ends the message's subject."""
    for axis, values in wanted.items():
        if axis not in axes:
            raise SpanrefError(unknown("axis", axis, axes))
        known = values_of(axis)
        if strangers := [value for value in values if value not in known]:
            raise SpanrefError(unknown(f"{axis} {where}", strangers[0], known))
