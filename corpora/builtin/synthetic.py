"""A synthetic, model-labelled corpus of very short Spanish clinical notes, for the demo.

A language model wrote the templates and word lists. No note describes a real person, and
scores on it say nothing about real text.
"""

import random
import re

from ..model import Document, Span

SYMPTOM, DISEASE = "SINTOMA", "ENFERMEDAD"

_SYMPTOMS = (
    "fiebre, tos, disnea, cefalea, mareo, dolor, astenia, prurito, diarrea, edema, tos seca, "
    "dolor lumbar, dolor torácico, temblor, insomnio, vómitos"
)
_DISEASES = (
    "asma, gripe, diabetes, anemia, artritis, gastritis, neumonía, migraña, hepatitis, gota, "
    "otitis, epilepsia, sepsis, lupus"
)
_EFFECTS = ("malestar", "ansiedad", "agitación")
_TEST_ONLY_SYMPTOMS = "disuria, ictericia, dolor cervical, vértigo, náuseas"
_TEST_ONLY_DISEASES = "cistitis, psoriasis, cirrosis, bronquitis, malaria"

# S and T are symptoms, D is a disease, and C is a symptom with another nested in it as its cause.
# A lower-case slot stays unlabelled: s is a negated symptom, and a is a number.
_TEMPLATES = (
    "Refiere {S} ({a} días).",
    "Padece {D}. Refiere {S}.",
    "Refiere {S} y {T}.",
    "Presenta {S}. Padece {D}.",
    "Día {a}: presenta {S}.",
    "Padece {D} ({a} años).",
    "Cama {a}. Refiere {S}.",
    "Tiene {a} años y presenta {S}.",
    "Presenta {S}; hoy refiere {S}.",
    "Ayer sin {s}. Presenta {S}.",
    "Presenta {C}.",
    "Alta el día {a}.",
)
_SIZES = {"train": 140, "test": 24}


def synthetic_corpus(part: str) -> list[Document]:
    """No text repeats, within a part or between the two."""
    test = _notes("test", set())
    return test if part == "test" else _notes("train", {document.text for document in test})


def _notes(part: str, taken: set[str]) -> list[Document]:
    rng = random.Random(part)
    symptoms, diseases = _SYMPTOMS.split(", "), _DISEASES.split(", ")
    if part == "test":
        symptoms += _TEST_ONLY_SYMPTOMS.split(", ")
        diseases += _TEST_ONLY_DISEASES.split(", ")
    notes: list[Document] = []
    while len(notes) < _SIZES[part]:
        words = dict(zip("ST", rng.sample(symptoms, 2), strict=True))
        words |= {"D": rng.choice(diseases), "A": str(rng.randint(2, 30))}
        words["C"] = f"{rng.choice(_EFFECTS)} por {words['T']}"
        text, spans = _fill(_TEMPLATES[len(notes) % len(_TEMPLATES)], words)
        if text not in taken:
            taken.add(text)
            notes.append(Document(f"synthetic-{part}-{len(notes):03}", text, spans))
    return notes


def _fill(template: str, words: dict[str, str]) -> tuple[str, tuple[Span, ...]]:
    text, *rest = re.split(r"\{(\w)\}", template)
    spans = []
    for slot, following in zip(rest[::2], rest[1::2], strict=True):
        start, mention = len(text), words[slot.upper()]
        if slot.isupper():
            spans.append(Span(start, start + len(mention), DISEASE if slot == "D" else SYMPTOM))
        if slot == "C":
            spans.append(spans[-1]._replace(start=spans[-1].end - len(words["T"])))
        text += mention + following
    return text, tuple(spans)
