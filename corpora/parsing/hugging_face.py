"""The rows of a Hugging Face dataset: on the hub, in a saved folder, or in a Parquet file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import SpanrefError, unknown
from ..files import Record
from .extras import require
from .layout import Layout

HUB = "hf:"


def is_dataset(path: Path) -> bool:
    saved = any((path / name).is_file() for name in ("state.json", "dataset_dict.json"))
    return str(path).startswith(HUB) or path.suffix.lower() == ".parquet" or saved


def options_taken(path: Path, layout: Layout) -> set[str]:
    """A file or folder of one split takes `split` only if that is in its name."""
    if str(path).startswith(HUB):
        return {"split", "config"}
    is_named = re.search(rf"(^|[\W_]){re.escape(layout.split or '')}([\W_]|$)", path.name)
    return {"split"} if is_named or (path / "dataset_dict.json").is_file() else set()


def read_rows(path: Path, layout: Layout) -> Iterator[Record]:
    """Class numbers become their names."""
    require(f"{path}: reading it", ["datasets"], "datasets")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        rows = _load(path, layout.config)
    # The library passes on the errors of the hub, fsspec and Arrow, each of its own type.
    except Exception as error:
        raise SpanrefError(f"{path}: {' '.join(str(error).split())[:300]}") from None
    if isinstance(rows, dict):
        if layout.split is None and len(rows) > 1:
            raise SpanrefError(f"{path}: choose one of {', '.join(rows)} with --split")
        if (split := layout.split or next(iter(rows))) not in rows:
            raise SpanrefError(f"{path}: {unknown('split', split, rows)}")
        rows = rows[split]
    for number, row in enumerate(rows, 1):
        yield f"{path}, row {number}", _with_names(row, rows.features)


def _load(path: Path, config: str | None) -> Any:
    import datasets
    from pyarrow import parquet

    if str(path).startswith(HUB):
        return datasets.load_dataset(path.as_posix().removeprefix(HUB), config)
    if path.is_dir():
        return datasets.load_from_disk(str(path))
    # Not through the library's cache, which would keep a copy of restricted text.
    return datasets.Dataset(parquet.read_table(path), fingerprint="spanref")


def _with_names(value: Any, feature: Any) -> Any:
    if isinstance(value, dict) and isinstance(feature, dict):
        return {key: _with_names(item, feature[key]) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_names(item, getattr(feature, "feature", None)) for item in value]
    names = getattr(feature, "names", ())
    return names[value] if type(value) is int and 0 <= value < len(names) else value
