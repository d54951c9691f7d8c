"""A way to read a format's output, named as in `ordered+case+lenient`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..corpora import Query, SpanrefError
from ..corpora.errors import unknown
from ..grounders import Grounder, get_grounder
from ..grounders.folding import FOLDS
from ..grounders.repeats import repeats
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
    rename: tuple[tuple[str, str], ...] = ()  # The task's name for labels of an imported output.

    def parse(self, query: Query, output: str) -> Parsed:
        parse = self.fmt.parse_leniently if "lenient" in self.options else self.fmt.parse
        if not self.rename:
            return parse(query, output)
        names = dict(self.rename)
        known = [
            own
            for own in dict.fromkeys([*query.labels, *names])
            if names.get(own, own) in query.labels
        ]
        parsed = parse(replace(query, labels=tuple(known)), output)
        renamed = (replace(c, label=names.get(c.label, c.label)) for c in parsed.candidates)
        return replace(parsed, candidates=tuple(renamed))

    def locate(self, query: Query, parsed: Parsed) -> list[Located]:
        """A rule that reads no copy cannot see a loop in one, so it is not given those markers."""
        items, copy = parsed.candidates, parsed.copy
        looped = {} if "copy" in self.grounder.needs else repeats(query.text, items, copy)
        kept = [item for n, item in enumerate(items) if n not in looped] if looped else items
        found = locate(self.grounder.ground, self.options, query, kept, copy)
        for number in sorted(looped):
            found.insert(number, Located([]))
        return found


def pipeline_for(
    fmt: Format, name: str | None = None, rename: Iterable[tuple[str, str]] = ()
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
        fmt, grounder, frozenset(own for key in options for own in _OPTIONS[key]), (*rename,)
    )
