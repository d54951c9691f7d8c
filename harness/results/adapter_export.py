"""A run's adapter as a folder that works without spanref."""

import inspect
import json
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...corpora import Query, SpanrefError
from ...experiments.planning.task_data import TaskData
from ...experiments.settings.adapter_folder import CONFIG, TAUGHT, Question, Taught
from ..jobs.base import Memo
from ..jobs.local_model import chat_of
from ..prompting.encoding import Encoder
from ..store.records import WEIGHTS
from .extractors import Extractor

_CARDS = Environment(
    loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True
)
_CARDS.filters["as_json"] = partial(json.dumps, ensure_ascii=False, indent=2)
# Invented texts, so that the card holds none of a corpus.
_EXAMPLE, _ANOTHER = "Your text goes here.", "Another text, of quite another length."


def adapter_files(extractor: Extractor) -> dict[str, str | bytes]:
    study, run, adapter = extractor.study, extractor.run, extractor.adapter
    if not adapter:
        raise SpanrefError(f"{run.id} has no adapter that this study trained")
    model = study.model(run.at.system).model_copy(update={"revision": extractor.revision})
    chat = chat_of(model, Memo())
    if chat.files.revision != extractor.revision:
        raise SpanrefError(f"model {model.path}: its files have changed since the run")
    data = TaskData(
        tuple(extractor.definitions), extractor.definitions, {}, {}, gaps={"new": extractor.gaps}
    )
    encoder = Encoder(study, run.setting, data, chat)
    taught = _taught(extractor, encoder)
    config = json.loads((adapter.folder / CONFIG).read_bytes())
    config["base_model_name_or_path"] = model.path
    config["revision"] = None if Path(model.path).is_dir() else extractor.revision
    card = _CARDS.get_template("model_card.md.jinja").render(
        base=model.path,
        taught=taught,
        description=(inspect.getdoc(encoder.fmt) or "").partition("\n")[0],
        example=_EXAMPLE,
        shown=encoder.fmt.show(Query("", 0, _EXAMPLE, data.labels)),
        varies=taught.questions != _questions(encoder, _ANOTHER),
        training={"seed": run.seed, **study.training.model_dump(exclude={"max_tokens"})},
    )
    of_examples = {"prompt": {"examples"}}
    return {
        WEIGHTS: (adapter.folder / WEIGHTS).read_bytes(),
        CONFIG: json.dumps(config, indent=2),
        TAUGHT: taught.model_dump_json(indent=2, exclude=of_examples),
        "README.md": card,
    }


def _taught(extractor: Extractor, encoder: Encoder) -> Taught:
    study, name, prompt = extractor.study, encoder.fmt.name, encoder.prompter.prompt
    instructions = {fmt: text for fmt, text in prompt.instructions.items() if fmt == name}
    return Taught(
        format=name,
        format_parameters=study.format_parameters.get(name, {}),
        grounder=study.grounders_of(name)[0],
        labels=extractor.definitions,
        prompt=prompt.model_copy(update={"instructions": instructions}),
        window=encoder.window,
        usual_length=extractor.window,
        max_new_tokens=extractor.limit,
        model_digest=encoder.chat.files.revision,
        template_arguments=study.model(extractor.run.at.system).template_arguments,
        precision=extractor.precision or "float32",
        stop_ids=encoder.chat.stop_ids,
        questions=_questions(encoder, _EXAMPLE),
        gaps=encoder.prompter.gaps,
    )


def _questions(encoder: Encoder, text: str) -> list[Question]:
    questions = []
    for query in encoder.fmt.queries(Query("", 0, text, encoder.data.labels)):
        prompt = encoder.chat.prompt_text(encoder.prompter.messages(query))
        before, _, after = prompt.rpartition(encoder.fmt.show(query))
        questions.append(Question(labels=[*query.labels], before=before, after=after))
    return questions
