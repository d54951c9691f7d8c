"""A way to read a format's output, named as in `ordered+case+lenient`."""

from dataclasses import dataclass

from ..corpora import Query, SpanrefError
from ..corpora.errors import unknown
from ..grounders import Grounder, get_grounder
from ..grounders.folding import FOLDS
from ..grounders.tolerance import TOLERANCES, Located, locate
from .base import Format, Parsed
from .registry import fitting_grounders

# `suffix` is not among the tolerant: it also moves spans that matched exactly.
_OPTIONS = {**{name: {name} for name in (*TOLERANCES, "lenient")}, "tolerant": {*FOLDS}}


@dataclass(frozen=True)
class Pipeline:
    fmt: Format
    grounder: Grounder
    options: frozenset[str]

    def parse(self, query: Query, output: str) -> Parsed:
        parse = self.fmt.parse_leniently if "lenient" in self.options else self.fmt.parse
        return parse(query, output)

    def locate(self, query: Query, parsed: Parsed) -> list[Located]:
        return locate(self.grounder.ground, self.options, query, parsed.candidates, parsed.copy)


def pipeline_for(fmt: Format, name: str | None = None) -> Pipeline:
    """The default is the format's own grounder. One that does not fit is refused."""
    first, *options = (name or fmt.grounder).split("+")
    grounder = get_grounder(first)
    if lacking := sorted(grounder.needs - fmt.supplies):
        raise SpanrefError(
            f"the grounder {grounder.name!r} does not fit the format {fmt.name!r}, whose output "
            f"has no {' or '.join(lacking)}. These fit: {', '.join(fitting_grounders(fmt))}"
        )
    if strangers := [option for option in options if option not in _OPTIONS]:
        raise SpanrefError(f"{name}: {unknown('option', strangers[0], _OPTIONS)}")
    return Pipeline(fmt, grounder, frozenset(own for key in options for own in _OPTIONS[key]))
