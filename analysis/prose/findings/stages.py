"""Where each format loses most."""

from collections import Counter
from collections.abc import Sequence

from ...figures.stages import Funnel
from ...tables.measures import pooled
from ...tables.table import percent
from .sentences import Sentence, at_most_a_few

# A duplicate costs nothing, and so is no loss.
_WHERE = {
    "absent": "in grounding, to text that is not in the source",
    "bad_reference": "in grounding, to real text whose place was not found",
    "wrong_label": "in scoring, to wrong labels",
    "boundary": "in scoring, to wrong boundaries",
    "wrong_occurrence": "in scoring, to the right text in the wrong place",
    "spurious": "in scoring, to spans that are near no gold span",
}
# Below this share of outputs parsed, the gold that is omitted was mostly lost there.
_MOSTLY_PARSED = 50


def costliest_stages(funnels: Sequence[Funnel]) -> list[Sentence]:
    finished = (funnel for funnel in funnels if any(run.finished for run in funnel.runs))
    return at_most_a_few([*map(_largest, finished)])


def _largest(funnel: Funnel) -> Sentence:
    name, ignored = funnel.name, Counter[str]()
    for run in funnel.runs:
        ignored.update(run.outcome.mistakes["ignored"])
    counts = {route: pooled(funnel.runs, route) - ignored[route] for route in _WHERE}
    route = max(counts, key=counts.__getitem__)
    omitted, parsed = funnel.cell("omitted"), funnel.cell("queries_fully_parsed")
    if omitted.values.get("count", 0) > counts[route]:
        if parsed.values.get("%", 100) < _MOSTLY_PARSED:
            text = f"{name} loses most in parsing: only {parsed.text} of its outputs pass."
            return Sentence(text, "parsing", parsed.links)
        text = f"{name} loses most by leaving gold out: {omitted.text} of it is omitted."
        return Sentence(text, "routes", omitted.links)
    where = " in the documents that its protocol scores" if ignored else ""
    if not counts[route]:
        return Sentence(f"{name} has no wrong candidate{where}, and omits no gold.", "routes")
    share = percent(counts[route], pooled(funnel.runs, "candidates") - ignored.total())
    text = f"{name} loses most {_WHERE[route]}: {share.text} of its candidates{where}."
    return Sentence(text, "routes", funnel.cell(route).links)
