"""One run's answers from a language model on this machine."""

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...corpora import Query, SpanrefError
from ...corpora.errors import listing, log
from ...experiments.design.axes import FINE_TUNED, axes_except, axes_in
from ...experiments.planning.runs import PlannedRun
from ...experiments.settings.adapter_folder import Taught
from ...formats.forward import ForwardList, Grammar
from ...formats.grammar import FORWARD, UNCONSTRAINED
from ...formats.registry import FORMATS
from ..engines import Completion, Engine
from ..engines.answers import Answers
from ..engines.base import EngineSetup, LoopEnd, Requests
from ..engines.loops import LoopFinder
from ..engines.reasoning import counted, marker_of, without_reasoning
from ..engines.registry import ENGINES, check_abilities, choose_engine
from ..engines.rereading import with_logprobs
from ..models.chat import THINKING_END
from ..models.families import short_rope_context
from ..models.given_adapter import GivenAdapter, given_adapter
from ..progress import WRITTEN, Meter, Update
from ..prompting.encoding import Encoder
from ..prompting.grammars import PROOF_TOKENS, conforms, is_in_force
from ..store.keys import digest, key_of
from ..store.store import Adapter, Store
from ..store.workspace import Attempt
from .generated_run import GeneratedRun
from .local_model import LocalModelJob

# Raise it when a change to the code alters what generation produces from the same inputs.
_VERSION = 1


class _Prompts(NamedTuple):
    """What is kept of a run's prompts. They `think` if the template has the model reason."""

    digest: str
    grammars_digest: str | None
    are_lists: bool
    lengths: list[int]
    gold_tokens: int
    think: bool


class _Room(NamedTuple):
    """The most tokens of a prompt with its limit, and the highest rank, that an engine meets."""

    longest: int
    rank: int


@dataclass(frozen=True, eq=False)
class LocalRun(LocalModelJob[PlannedRun], GeneratedRun):
    """A run that an engine on this machine generates."""

    adapter_key: str | None = None
    shared_room: _Room | None = None

    @cached_property
    def engine(self) -> str:
        return choose_engine(self.study.generation.engine)

    @cached_property
    def encoded_by(self) -> tuple[Hashable, ...]:
        """That of its own task comes first."""
        return self._encoding_of(self.planned.at.task, self.data), *super().encoded_by

    @cached_property
    def encoder(self) -> Encoder:
        given = self.study, self.planned.setting, self.data, self.chat
        return self.memo.get(
            ("encoder", self.study.name, self.planned.setting, self.encoded_by),
            lambda: Encoder(*given, [*self.teachers.values()]),
        )

    @property
    def gpus(self) -> int:
        """How many devices its engine spreads the model over."""
        return self.study.generation.gpus

    @property
    def needs(self) -> str | None:
        return self.adapter_key

    @property
    def loads(self) -> Hashable:
        of_each_run = {"max_new_tokens": None, "stop_loops": False, "temperature": 0, "top_p": 1}
        settings = self.study.generation.model_copy(update=of_each_run)
        model = self.chat.files, tuple(self.chat.stop_ids)
        return model, settings, self.precision, FINE_TUNED in self.study.regimes

    @property
    def longest_prompt(self) -> int:
        return max(self._prompts().lengths)

    @property
    def room(self) -> _Room:
        longest = self.longest_prompt + self.encoder.limit
        rank = self._given.config.rank if self._given else self.study.training.rank
        return self.shared_room or _Room(longest, rank)

    @property
    def _given(self) -> GivenAdapter | None:
        if not (folder := self.source.adapter):
            return None
        files = self.chat.files
        return self.memo.get(("given", folder, files), lambda: given_adapter(folder, files))

    @property
    def served(self) -> dict[str, Any]:
        settings = self.study.generation.model_dump(include={"concurrency", "draft_tokens"})
        return {"engine": self.engine, **settings}

    @property
    def tokens(self) -> dict[str, int]:
        prompts = self._prompts()
        return {
            "prompts": sum(prompts.lengths),
            "expected_output": prompts.gold_tokens,
            "output_limit": len(prompts.lengths) * self.encoder.limit,
        }

    @property
    def target_facts(self) -> dict[str, Any]:
        return {"limit": self.encoder.limit}

    def _work_out_inputs(self) -> dict[str, Any]:
        prompts, generation = self._prompts(), self.study.generation
        inputs = {
            "version": _VERSION,
            **self._model_inputs(),
            "requests": prompts.digest,
            "adapter": self.adapter_key,
            "base": "unquantised",
            "limit": self.encoder.limit,
            "stop_ids": self.chat.stop_ids,
            "engine": self.engine,
            "concurrency": generation.concurrency,
            **self._decoding_inputs(),
        }
        if self._given:
            inputs["given_adapter"] = self._given.digests
        if prompts.grammars_digest:
            inputs["constraint"] = self.planned.at.constraint
            inputs["grammars"] = prompts.grammars_digest
        if generation.draft_tokens:
            inputs["draft_tokens"] = generation.draft_tokens
        if generation.stop_loops:  # What counts as a loop depends on the format.
            inputs["format"] = self.planned.at.format
        if self._thinks_unasked:
            inputs["reasoning_end"] = THINKING_END
        if self.engine == "vllm" and (short := short_rope_context(self.chat.config)):
            inputs["context"] = short  # A longer one would make vLLM take other positions.
        if code := ENGINES.plugin_digest(self.engine):
            inputs["code"] = code
        return inputs

    def check(self) -> None:
        if taught := self.source.taught:
            self._check_task(taught)
        trains_dora = bool(self.planned.adapter and self.study.training.dora)
        has_dora = trains_dora or bool(self._given and self._given.config.use_dora)
        lists = self.planned.at.constraint == FORWARD and self._prompts().are_lists
        needed = {"dora": has_dora, "lists": lists, "confidence": self.study.confidence}
        check_abilities(self.engine, self.study.generation, **needed)
        ENGINES.get(self.engine).check(self._setup())
        super().check()
        if self._thinks_unasked and not self.study.generation.max_new_tokens:
            raise SpanrefError(
                f"the model {self.source.name!r} reasons before it answers, and the limit of "
                f"{self.encoder.limit} tokens has room for an answer alone. Give it "
                "`template_arguments: {enable_thinking: false}` if its template takes that, or set "
                "`generation.max_new_tokens`."
            )

    @property
    def _may_reason(self) -> bool:
        """A grammar leaves no room for reasoning, and no target that spanref teaches has any."""
        return self.planned.at.constraint == UNCONSTRAINED and not self.planned.adapter

    @property
    def _thinks_unasked(self) -> bool:
        is_settled = self.source.reasoning_marker or self.source.taught
        return self._may_reason and not is_settled and self._prompts().think

    def _check_task(self, taught: Taught) -> None:
        place, window = f"the model {self.source.name!r}", self.questions.window
        if tuple(taught.labels) != self.data.labels:
            raise SpanrefError(
                f"{place} was taught the labels {listing(taught.labels)}, in that order, and task "
                f"{self.planned.at.task!r} has {listing(self.data.labels)}. Set its `labels`."
            )
        if taught.window != window:
            then, now = (
                f"windows of {n}" if n else "whole documents" for n in (taught.window, window)
            )
            warning = f"{place} was taught on {then}, and is given {now}."
            self.memo.get(("warned", warning), lambda: log.warning(warning))

    def load(self, update: Update) -> AbstractContextManager[Engine]:
        return closing(ENGINES.get(self.engine)(self._setup()))

    def do(self, loaded: Engine, store: Store, attempt: Attempt) -> None:
        adapter = store.adapter(self.adapter_key) if self.adapter_key else None
        earlier = self._stored_without_confidence(store)
        with self._on_device(attempt):
            reread = earlier and self._reread(store.run_output(earlier), loaded, adapter, attempt)
            completions = reread or self.complete(loaded, attempt.note, adapter, attempt.kept)
        recorded = self._recorded(self.chat.files.source, attempt)
        if earlier and reread:  # Its time and its machine are those of making its outputs.
            recorded |= store.run_record(earlier).model_dump(include={"seconds", "hardware"})
        self._store(completions, recorded | {"inputs": self._with_weights(adapter)}, store, attempt)

    def _stored_without_confidence(self, store: Store) -> str | None:
        plain = {name: value for name, value in self.inputs.items() if name != "confidence"}
        return store.finished_run(plain, self.needs) if self.study.confidence else None

    def _reread(
        self, generations: Path, loaded: Engine, adapter: Adapter | None, attempt: Attempt
    ) -> list[Completion] | None:
        prompts = self.encoder.prompts(self.planned)
        requests = Requests(prompts, self.encoder.limit, self._served(adapter))
        return with_logprobs(generations, loaded, self.chat, requests, attempt.note)

    def _served(self, adapter: Adapter | None) -> Adapter | None:
        return self._given.served if self._given else adapter

    def complete(
        self, loaded: Engine, update: Update, adapter: Adapter | None, kept: Path | None
    ) -> list[Completion]:
        """A constraint is proved before the run, and every output is checked before it is kept."""
        encoder = self.encoder
        prompts, grammars = encoder.prompts(self.planned), encoder.grammars(self.planned)
        served = self._served(adapter)

        def check(number: int, done: Completion) -> None:
            finished = done.finish_reason == "stop"
            if self.study.confidence and done.text and not done.logprobs:
                raise encoder.refusal(
                    self.numbered[number][0], "the engine gave no log-probability"
                )
            if grammars and not conforms(grammars[number], done.text, finished=finished):
                cause = f"the output breaks the constraint {self.planned.at.constraint}"
                raise encoder.refusal(self.numbered[number][0], cause)

        if grammars:
            self.prove_constraints(loaded, served)
        # The name covers the weights, so the answers of an adapter since replaced are not reused.
        journal = kept and kept / f"{key_of(self._with_weights(adapter))}.jsonl"
        meter = Meter(update)
        answers = Answers(len(prompts), journal, check, meter.steps)
        unanswered = 1 - len(answers.done) / len(prompts)
        meter.expect(WRITTEN, round(unanswered * self._prompts().gold_tokens))
        requests = Requests(prompts, encoder.limit, served, grammars, answers.done, answers.expect)
        requests = replace(requests, sampling=self.sampling, meter=meter)
        requests = replace(requests, with_logprobs=self.study.confidence)
        if self.study.generation.stop_loops:
            requests = replace(requests, loop_finder=self._loop_finder)
        answered = zip(
            answers.collect(loaded.generate(requests)), prompts, self.numbered, strict=True
        )
        return [
            self._split(replace(done, prompt_tokens=len(prompt)), query)
            for done, prompt, (query, _) in answered
        ]

    def prove_constraints(self, loaded: Engine, adapter: Adapter | None) -> None:
        if not is_in_force(lambda grammar: self.say_hello(loaded, adapter, grammar, PROOF_TOKENS)):
            cause = "the engine ignores constraints: a test request broke one"
            raise SpanrefError(f"{self.planned.id}: {cause}")

    def say_hello(
        self, loaded: Engine, adapter: Adapter | None, grammar: Grammar | None, limit: int
    ) -> str:
        requests = Requests([self.hello], limit, adapter, [grammar] if grammar else None)
        return Answers(1).collect(loaded.generate(requests))[0].text

    @property
    def hello(self) -> list[int]:
        """A short prompt with none of the corpus in it."""
        return self.chat.prompt_ids([{"role": "user", "content": "Say hello."}])

    def _split(self, done: Completion, query: Query) -> Completion:
        known = THINKING_END if self._thinks_unasked else self.source.reasoning_marker
        marker = (known or marker_of(done, query)) if self._may_reason else None
        return counted(without_reasoning(done, marker), self.chat) if marker else done

    def _loop_finder(self, number: int) -> LoopEnd:
        return LoopFinder(self.numbered[number][0], self.encoder.fmt, self.chat)

    def _with_weights(self, adapter: Adapter | None) -> dict[str, Any]:
        return self.inputs | {"adapter": adapter and adapter.digest}

    def _setup(self) -> EngineSetup:
        longest, rank = self.room
        adapted = FINE_TUNED in self.study.regimes
        return EngineSetup(
            self.chat, self.study.generation, longest, rank if adapted else None, self.precision
        )

    def _prompts(self) -> _Prompts:
        """The same for every training seed, and for every part that asks the same."""
        run = self.planned
        place = run.at.on(axes_except("study", *axes_in("training")))
        name = "prompts", place, self.encoded_by, run.example_seed
        return self.memo.get(name, self._tokenise)

    def _tokenise(self) -> _Prompts:
        prompts, grammars = self.encoder.prompts(self.planned), self.encoder.grammars(self.planned)
        if grammars:
            conforms(grammars[0], "", finished=False)  # It raises if the grammar is faulty.
        return _Prompts(
            self._digest_by_query(prompts),
            digest([*map(self._identity, grammars)]) if grammars else None,
            any(isinstance(grammar, ForwardList) for grammar in grammars or ()),
            [len(prompt) for prompt in prompts],
            sum(self.encoder.gold_tokens(self.planned.at.split)),
            self.chat.thinks(self.encoder.prompter.messages(self.numbered[0][0], ())),
        )

    def _identity(self, grammar: Grammar) -> object:
        if isinstance(grammar, str):
            return grammar
        name, query = self.planned.at.format, grammar.query
        return [self.study.variant(name), FORMATS.plugin_digest(name), query.text, query.labels]


def sharing_engines(runs: Sequence[LocalRun]) -> list[LocalRun]:
    """An engine takes minutes to start, so it gets room for all the runs that can use it."""
    rooms: dict[Hashable, _Room] = {}
    for run in runs:
        rooms[run.loads] = _Room(*map(max, rooms.get(run.loads, run.room), run.room))
    return [replace(run, shared_room=rooms[run.loads]) for run in runs]
