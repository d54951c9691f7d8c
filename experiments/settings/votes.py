"""The keys of a study file under `votes`."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from ..design.factors import factor_name
from .analyses import checked_where
from .sections import Section, as_list


def _on_the_same_documents(of: dict[str, list[str]]) -> dict[str, list[str]]:
    for axis in ("task", "split"):
        if len(values := of.get(axis, [])) > 1:
            raise ValueError(
                f"runs on {values[0]} and on {values[1]} have different documents, and cannot vote "
                f"together. Leave `{axis}` out, and each gets a vote of its own."
            )
    return of


class Vote(Section):
    """A system made of the spans that `at_least` so many runs agree on: by default, most."""

    system: str
    of: Annotated[
        dict[
            Annotated[str, AfterValidator(factor_name)],
            Annotated[list[Any], BeforeValidator(as_list)],
        ],
        AfterValidator(checked_where),
        AfterValidator(_on_the_same_documents),
        Field(min_length=1),
    ]
    at_least: PositiveInt | None = None
