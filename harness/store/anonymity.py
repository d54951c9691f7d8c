"""A study as others may see it: with no path, host or user of its maker."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from .manifest import Manifest

_PATH = re.compile(r"~|\.{0,2}[/\\]|[A-Za-z]:[/\\]")
_ADDRESS = re.compile("https?://")
# In prose, a path needs two slashes, so that a switch such as /no_think is none.
_IN_PROSE = re.compile(r"(?<![^\s\[{(=,])(?:https?://|(?:~\w*|\.{1,2}|/[^\s/]+)/)[^\s,;\]})]+")
# These hold the user's own words, where a label can look like a path: /person/artist.
_WORDS = {
    *("labels", "rename", "tag_names", "fields", "leaked", "format_parameters", "wording"),
    *("system", "instructions", "template_arguments", "reasoning_end", "description", "add"),
}
# A score depends on these, character by character.
_EXACT = {"labels", "rename", "tag_names", "fields", "leaked", "format_parameters"}


def public_name(text: str) -> str:
    """A path's last part, `server` for an address, and anything else as it is."""
    if _ADDRESS.match(text):
        return "server"
    return re.split(r"[/\\]", text.rstrip("/\\"))[-1] or "folder" if _PATH.match(text) else text


class PublicNames:
    """A short name for each path and address of a study. No two share one."""

    def __init__(self, manifest: Manifest) -> None:
        cells = [cell for part in manifest.parts.values() for cell in (part, *part.cells)]
        settings = [cell.settings.model_dump(mode="json") for cell in cells]
        swept = [{name.rpartition(".")[2]: v for name, v in c.values.items()} for c in cells]
        texts = dict.fromkeys(_texts([settings, swept]))
        private = [text for text in texts if public_name(text) != text]
        systems = {model.name for cell in cells for model in cell.settings.models}
        self._names: dict[str, str] = {}
        for text in private:
            # A model that is named by its path must stay apart from one that has a name.
            taken = {*self._names.values(), *(systems if text in systems else ())}
            names = (_numbered(text, number) for number in count(1))
            self._names[text] = next(name for name in names if name not in taken)
        longest_first = "|".join(map(re.escape, sorted(private, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![\w.~-])(?:{longest_first or '(?!)'})(?![\w-])")

    def within(self, content: Any) -> Any:
        """JSON content, with these names in all its keys and values."""
        if isinstance(content, str):
            return self._pattern.sub(lambda found: self._names[found[0]], content)
        if isinstance(content, list):
            return [*map(self.within, content)]
        if isinstance(content, dict):
            return {self.within(key): self._value(key, item) for key, item in content.items()}
        return content

    def _value(self, key: str, item: Any) -> Any:
        if key == "add" and isinstance(item, dict) and "user" in item:
            item = item | {"user": "withheld"}
        return item if key in _EXACT and not _is_a_section(item) else self.within(item)


def anonymous(manifest: Manifest) -> Manifest:
    content = PublicNames(manifest).within(manifest.model_dump(mode="json", exclude_unset=True))
    content["store"], content["source"] = "store", None
    content["plugins"] = [p | {"path": public_name(p["path"])} for p in content.get("plugins", ())]
    content["changes"] = [
        _IN_PROSE.sub(lambda found: public_name(found[0]), change)
        for change in content["changes"]
        if not change.startswith("slurm")  # They name accounts, and change no result.
    ]
    folders = re.compile(r"(?<= is not in ).*(?= \(no )")
    content["absent"] = [folders.sub("the data folders", why) for why in content["absent"]]
    return Manifest.model_validate(content)


def without_places(content: Any) -> Any:
    """A job's record, which may come from a study with other paths, with each path cut short."""
    if isinstance(content, list):
        return [*map(without_places, content)]
    if isinstance(content, dict):
        return {key: without_places(item) for key, item in content.items() if key != "user"}
    return public_name(content) if isinstance(content, str) else content


def _numbered(text: str, number: int) -> str:
    name = public_name(text)
    if number == 1:
        return name
    return f"{name}-{number}" if _ADDRESS.match(text) else f"folder-{number}/{name}"


def _texts(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for item in content:
            yield from _texts(item)
    elif isinstance(content, dict):
        for key, item in content.items():
            if key == "examples":  # A way of choosing them, and then its model.
                yield str(item).partition(":")[2]
            elif key not in _WORDS or _is_a_section(item):
                yield from _texts(item)


def _is_a_section(item: Any) -> bool:
    """True for a task or a prompt that happens to have a setting's name."""
    return isinstance(item, dict) and bool(item.keys() & {"split_seed", "wording"})
