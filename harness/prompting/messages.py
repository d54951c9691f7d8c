"""The messages for a query. Only the format's instruction differs between formats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...corpora import Query
from ...experiments.settings.prompts import Prompt
from ...formats import Format


@dataclass(frozen=True)
class Prompter:
    prompt: Prompt
    fmt: Format
    definitions: Mapping[str, str | None]
    gaps: bool = False

    def messages(
        self, query: Query, examples: Sequence[tuple[Query, str]] = ()
    ) -> list[dict[str, str]]:
        """`examples`, each a query and its target, become earlier turns."""
        turns = [] if self.prompt.system is None else [("system", self.prompt.system)]
        for example, target in examples:
            turns += [("user", self._question(example)), ("assistant", target)]
        turns.append(("user", self._question(query)))
        return [{"role": role, "content": content} for role, content in turns]

    def _question(self, query: Query) -> str:
        labels = "\n".join(
            f"{label}: {self.definitions[label]}" if self.definitions[label] else label
            for label in query.labels
        )
        query = replace(
            query, definitions=self.definitions, gaps=self.gaps and self.fmt.writes_gaps
        )
        in_english = self.prompt.language == "en"
        built_in = self.fmt.english_instruction if in_english else self.fmt.instruction
        on_gaps = f" {self.fmt.gap_instruction(in_english=in_english)}" if query.gaps else ""
        instruction = self.prompt.instructions.get(self.fmt.name, built_in(query) + on_gaps)
        text = self.fmt.show(query)
        return self.prompt.wording.format(labels=labels, format=instruction, text=text)
