"""The report's own terms, each explained beside the tables and sentences that use it."""

import re

TERMS = {
    "F1": "The harmonic mean of precision and recall. A span is right only if its start, end and "
    "label are a gold span's.",
    "run": "One system's answers on one split, under one seed.",
    "format": "The way in which a model is asked to write its spans.",
    "candidate": "An item that the parser accepted from a model's output.",
    "grounder": "The rule that finds where in the text a candidate is. One that it places is "
    "grounded, and becomes a predicted span.",
    "constraint": "A limit on the tokens that a model may write, such as only text of the source.",
    "regime": "How a model learns the task: by fine-tuning, from examples in its prompt, or from "
    "the instruction alone.",
    "route": "What became of a candidate. Each takes exactly one, such as correct or absent.",
    "fate": "What became of a gold span. Each has exactly one, such as found or unparsed.",
    "stage": "A step at which F1 can be lost. Each is charged with the F1 that mending its errors "
    "would gain, once the stages before it are mended.",
    "omitted": "A gold span that no candidate found, overlapped, or named in another place. "
    "The model may have written it in an item that was lost.",
    "ceiling": "The recall that a perfect model would have with this format and grounder.",
    "limit": "The most tokens that an output may have. One that reaches it is cut off.",
    "tolerance": "A second try at grounding that ignores some difference, such as case.",
    "lenient": "A reading of the same outputs that looks past code fences, prose and stray spaces.",
    "contrast": "A planned comparison of two systems on the same documents: a's F1 minus b's.",
    "interval": "The range of differences that the data are compatible with, at 95%. It "
    "allows for other documents and other seeds.",
    "Holm": "A p-value raised to allow for the other tests of its family, which is a group of "
    "contrasts that the study names. At 0.05 or less, the sign of the difference holds.",
    "conclusion": "Better or worse if Holm p is 0.05 or less. Otherwise equivalent if the interval "
    "is inside a margin that is too small to matter, or else unresolved.",
    "verdict": "The paper's word for the size of a difference against a margin: different "
    "if its interval is wholly outside the margin, equivalent if wholly inside, else inconclusive.",
    "factor": "A setting that a sweep varies. A cell is one combination of the factors' values.",
    "leaked": "A scored document whose text is also in the training set.",
}
_SPELLINGS = {"grounder": r"(?:un)?ground\w*", "constraint": r"(?:un)?constrain\w*"}
_PATTERNS = {
    term: re.compile(rf"\b{_SPELLINGS.get(term, f'{term}s?')}\b", re.IGNORECASE) for term in TERMS
}


def terms_in(*texts: str) -> dict[str, str]:
    text = " ".join(texts)
    return {term: TERMS[term] for term, pattern in _PATTERNS.items() if pattern.search(text)}
