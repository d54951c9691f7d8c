"""A synthetic, model-labelled corpus of very short Spanish clinical notes, for the demo.

A language model wrote the templates and word lists. No note describes a real person, and
scores on it say nothing about real text.
"""

import random
import re

from .model import Document, Span

SYMPTOM, DISEASE = "SINTOMA", "ENFERMEDAD"

_SYMPTOMS = (
    "fiebre, tos, disnea, cefalea, mareo, dolor, astenia, prurito, diarrea, edema, tos seca, "
    "dolor lumbar, dolor torácico, temblor, insomnio, vómitos"
)
_DISEASES = (
    "asma, gripe, diabetes, anemia, artritis, gastritis, neumonía, migraña, hepatitis, gota, "
    "otitis, epilepsia, sepsis, lupus"
)
_TEST_ONLY_SYMPTOMS = "disuria, ictericia, dolor cervical, vértigo, náuseas"
_TEST_ONLY_DISEASES = "cistitis, psoriasis, cirrosis, bronquitis, malaria"

# S and T are symptoms, D and E diseases, N a disease with a symptom nested in it.
# A lower-case slot stays unlabelled: s is a negated symptom, and a is a number.
_TEMPLATES = (
    "Refiere {S} ({a} días).",
    "Padece {D}. Refiere {S}.",
    "Refiere {S} y {T}.",
    "Presenta {S}. Padece {D}.",
    "Diagnóstico: {D}.",
    "Padece {D} y {E}.",
    "Presenta {S} el día {a}.",
    "Padece {D} ({a} años).",
    "Presenta {S}; hoy refiere {S}.",
    "Ayer sin {s}. Presenta {S}.",
    "Día {a}. Padece {N}.",
    "Alta el día {a}.",
)
_DISEASE_NAMED_AFTER_FEVER = ("fiebre tifoidea", "fiebre amarilla", "fiebre reumática")
_SIZES = {"train": 120, "test": 24}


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
        words = dict(zip("STDE", rng.sample(symptoms, 2) + rng.sample(diseases, 2), strict=True))
        words["N"] = rng.choice(_DISEASE_NAMED_AFTER_FEVER)
        words["A"] = str(rng.randint(1, 30))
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
            spans.append(Span(start, start + len(mention), SYMPTOM if slot in "ST" else DISEASE))
        if slot == "N":
            spans.append(Span(start, start + len("fiebre"), SYMPTOM))
        text += mention + following
    return text, tuple(spans)
