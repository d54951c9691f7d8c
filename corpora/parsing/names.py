"""Document ids as spreadsheets and scripts alter them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable


def restored(given: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """The known id that each unknown one stands for, as `7.txt` and `7.0` do for `007`.

    An id is only restored where no other could be meant, and no other claims the same document.
    """
    names = set(given)
    if not (strangers := [name for name in names if name not in known]):
        return {}
    candidates, claims = defaultdict(list), defaultdict(list)
    for name in known:
        candidates[_bare(name)].append(name)
    for name in strangers:
        exact = [own for own in candidates[_bare(name)] if own == _unmarked(name)]
        if len(meant := exact or candidates[_bare(name)]) == 1 and meant[0] not in names:
            claims[meant[0]].append(name)
    return {own[0]: name for name, own in claims.items() if len(own) == 1}


def _unmarked(name: str) -> str:
    return re.sub(r"(?i)\.(txt|ann)$", "", name.removeprefix("'"))


def _bare(name: str) -> str:
    number = re.fullmatch(r"0*([0-9]+)(\.0)?", name := _unmarked(name))
    return number[1] if number else name
