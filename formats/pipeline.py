"""A way to read a format's output, named as in `ordered+case+lenient`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from ..corpora import Query, Span, SpanrefError
from ..corpora.errors import unknown
from ..corpora.model import Discontinuous
from ..grounders import Candidate, Grounder, get_grounder
from ..grounders.base import Edges, fragments_in
from ..grounders.folding import FOLDS
from ..grounders.gaps import across_gaps
from ..grounders.repeats import repeats
from ..grounders.tolerance import TOLERANCES, Located, locate
from .base import Format, Parsed
from .gap_marks import cut_at_marks
from .registry import fitting_grounders

# `suffix` is not among the tolerant: it also moves spans that matched exactly.
_OPTIONS = {**{name: {name} for name in (*TOLERANCES, "lenient")}, "tolerant": {*FOLDS}}


@dataclass(frozen=True)
class Pipeline:
    fmt: Format
    grounder: Grounder
    options: frozenset[str]
    rename: tuple[tuple[str, str], ...] = ()  # The task's name for labels of an imported output.
    gaps: Discontinuous | None = None  # What becomes of a span with gaps. With None, none is read.

    def parse(self, query: Query, output: str) -> Parsed:
        parse = self.fmt.parse_leniently if "lenient" in self.options else self.fmt.parse
        if self.gaps and self.fmt.writes_gaps:
            query = replace(query, gaps=True)
        parsed = parse(self._with_the_files_labels(query), output)
        if not (self.rename or query.gaps):
            return parsed
        names = dict(self.rename)

        def read(item: Candidate) -> Candidate:
            item = item.changed(lambda own: replace(own, label=names.get(own.label, own.label)))
            return cut_at_marks(item, query.text) if query.gaps else item

        return replace(parsed, candidates=tuple(map(read, parsed.candidates)))

    def _with_the_files_labels(self, query: Query) -> Query:
        if not (names := dict(self.rename)):
            return query
        every = dict.fromkeys([*query.labels, *names])
        return replace(
            query, labels=tuple(own for own in every if names.get(own, own) in query.labels)
        )

    def locate(self, query: Query, parsed: Parsed) -> list[Located]:
        """A rule that reads no copy cannot see a loop in one, so it is not given those markers."""
        items, copy = parsed.candidates, parsed.copy
        looped = {} if "copy" in self.grounder.needs else repeats(query.text, items, copy)
        kept = [item for n, item in enumerate(items) if n not in looped] if looped else items
        rule = partial(across_gaps, self.grounder) if self.gaps else self.grounder.ground
        found = locate(rule, self.options, query, kept, copy)
        for number in sorted(looped):
            found.insert(number, Located([]))
        return found


def span_at(edges: Edges, label: str, query: Query) -> Span:
    """In the whole document."""
    if len(edges) == 2:
        return Span(query.start + edges[0], query.start + edges[1], label)
    return Span.of(fragments_in(edges), label, query.text).shifted(query.start)


def pipeline_for(
    fmt: Format,
    name: str | None = None,
    rename: Iterable[tuple[str, str]] = (),
    gaps: Discontinuous | None = None,
) -> Pipeline:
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
    return Pipeline(
        fmt, grounder, frozenset(own for key in options for own in _OPTIONS[key]), (*rename,), gaps
    )
