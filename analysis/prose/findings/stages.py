"""Where each format loses most."""

from collections.abc import Sequence

from ...figures.stages import Funnel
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
    name, route = funnel.name, max(_WHERE, key=lambda r: funnel.cell(r).values.get("count", 0))
    wrong, omitted, parsed = map(funnel.cell, (route, "omitted", "queries_fully_parsed"))
    if omitted.values.get("count", 0) > wrong.values.get("count", 0):
        if parsed.values.get("%", 100) < _MOSTLY_PARSED:
            text = f"{name} loses most in parsing: only {parsed.text} of its outputs pass."
            return Sentence(text, "parsing", parsed.links)
        text = f"{name} loses most by leaving gold out: {omitted.text} of it is omitted."
        return Sentence(text, "routes", omitted.links)
    if not wrong.values.get("count"):
        return Sentence(f"{name} has no wrong candidate, and omits no gold.", "routes")
    text = f"{name} loses most {_WHERE[route]}: {wrong.text} of its candidates."
    return Sentence(text, "routes", wrong.links)
