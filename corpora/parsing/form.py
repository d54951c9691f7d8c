"""The registry of forms, and the choice of the one that reads a file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NoReturn, TypeVar

from ..errors import QuotingError, SpanrefError
from ..model import Document
from ..registry import Registry
from .annotations import Source
from .input_file import InputFile
from .replies import Reply


class Form(ABC):
    """A way of storing a corpus.

    A `general` form is a family of files with no mark of its own, such as columns of tags. It is
    asked only if no other form claims the file. If none does at all, the forms whose `suffixes`
    have the file's say what is wrong with it.
    """

    name: ClassVar[str]
    general: ClassVar[bool] = False
    suffixes: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def recognises(self, file: InputFile) -> bool: ...

    @abstractmethod
    def read(self, file: InputFile) -> Iterable[Document] | Source:
        """The documents. A built-in form gives a `Source`, which also has each span's line."""


class AnswerForm(Form):
    """A way of storing a model's answers. It is asked only about a file of generations."""

    @abstractmethod
    def replies(self, file: InputFile) -> Iterable[Reply]: ...

    def read(self, file: InputFile) -> NoReturn:
        raise SpanrefError(f"{file.path}: the form {self.name} holds a model's answers, not spans")


_USUAL_FORMS = (
    "expected a .jsonl file, a table of spans, a brat folder, or a CoNLL file with tabs or spaces "
    "between its columns, and in one of them unquoted tags such as O, B-PER and I-PER"
)

FOLDER = "folder"
F = TypeVar("F", bound=Form)

FORMS: Registry[Form] = Registry("form", f"{__name__.rsplit('.', 2)[0]}.forms")


def register_form(cls: type[F]) -> type[F]:
    """Makes a form available wherever a corpus or predictions are read."""
    FORMS.add(cls.name, cls())
    return cls


def source_in(file: InputFile) -> tuple[str, Source]:
    """The name of the file's form, and what that reads."""
    form = form_of(file)
    found = form.read(file)
    return form.name, found if isinstance(found, Source) else Source.of(found, str(file.path))


def replies_in(file: InputFile) -> list[Reply]:
    if not isinstance(form := form_of(file), AnswerForm):
        raise SpanrefError(f"{file.path}: the form {form.name} holds spans, not a model's answers")
    return [*form.replies(file)]


def _forms_for(file: InputFile) -> list[Form]:
    forms = map(FORMS.get, FORMS.names())
    return [form for form in forms if isinstance(form, AnswerForm) == (file.purpose == "answers")]


def claims(file: InputFile) -> list[Form]:
    forms = _forms_for(file)
    specific = [form for form in forms if not form.general and form.recognises(file)]
    return specific or [form for form in forms if form.general and form.recognises(file)]


def form_of(file: InputFile) -> Form:
    if file.layout.form is not None:
        named, folder = FORMS.get(file.layout.form), FORMS.get(FOLDER)
        is_of_its_files = file.path.is_dir() and not named.recognises(file)
        return folder if is_of_its_files and folder.recognises(file) else named
    found = claims(file)
    if len(found) == 1:
        return found[0]
    tried, option = (
        ", ".join(form.name for form in _forms_for(file)),
        f"{file.flag('form')}, or `form` in a study",
    )
    if found:
        names = " and ".join(form.name for form in found)
        raise SpanrefError(
            f"{file.path}: the forms {names} each recognise it. Choose one with {option}. "
            f"Tried: {tried}."
        )
    message = f"{file.path}: no form recognises it. Tried: {tried}. Name one with {option}."
    if not file.is_structured:
        message += f"\n{file.path}: {_USUAL_FORMS}"
    faults = _likely_faults(file)
    discreet = (fault.discreet if isinstance(fault, QuotingError) else fault for fault in faults)
    raise QuotingError(
        "\n".join(map(str, [message, *faults])), "\n".join(map(str, [message, *discreet]))
    )


def _likely_faults(file: InputFile) -> list[SpanrefError]:
    suffix, faults = ".jsonl" if file.is_structured else file.path.suffix.lower(), []
    for form in _forms_for(file):
        if suffix in form.suffixes:
            try:
                form.read(file)
            except SpanrefError as fault:
                faults.append(fault)
    return faults
