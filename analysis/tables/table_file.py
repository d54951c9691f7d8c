"""A table's file, kept in pieces so that the page can save its rows in another order."""

from typing import NamedTuple


class TableFile(NamedTuple):
    """Each of the `pieces` is text, or some rows: the number of one of the `blocks`, and a range.

    A block has a text for each row of the table.
    """

    pieces: list[str | tuple[int, int, int]]
    blocks: list[list[str]]

    @classmethod
    def of(cls, opening: str, rows: list[str], closing: str = "") -> "TableFile":
        return cls([opening, (0, 0, len(rows)), closing], [rows])

    def __str__(self) -> str:
        return "".join(
            piece if isinstance(piece, str) else "".join(self.blocks[piece[0]][slice(*piece[1:])])
            for piece in self.pieces
        )
