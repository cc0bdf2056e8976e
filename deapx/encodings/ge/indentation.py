"""Blocks: `{:` and `:}` in a grammar become lines and indentation in the phenotype."""

import re
import string

OPEN, CLOSE = b"\xfe", b"\xff"
"""How the markers travel through mapping. UTF-8 has no such bytes, so an evolved string "{:" stays a string."""
_MARKERS = {b"{:": OPEN, b":}": CLOSE}
_WRITTEN = re.compile(rb"\{:|:\}")
_BREAKS = re.compile(rb"([\xfe\xff\n])")
_WRITTEN_BREAKS = re.compile(r"(\{:|:\}|\n)")
_STEP = "  "

Place = tuple[int, int, str | None]
"""How much of a text is matched, the level, and the white space of a line that has nothing else yet."""


def encoded(piece: str) -> bytes:
    return _WRITTEN.sub(lambda marker: _MARKERS[marker[0]], piece.encode())


def indented(text: bytes, longest: int) -> bytes | None:
    """The finished text, or None if it is longer than `longest`."""
    lines, level, length, step = [], 0, -1, _STEP.encode()
    parts = _BREAKS.split(text)
    for line, end in zip(parts[::2], [*parts[1::2], b""], strict=True):
        if line.strip():
            lines.append(step * level + line)
            length += len(lines[-1]) + 1
            if length > longest:
                return None
        level = max(level + (end == OPEN) - (end == CLOSE), 0)
    return b"\n".join(lines)


def levelled(text: str) -> list[tuple[int, str]]:
    """The lines of hand-written text, each with its level, however wide the steps of its indentation are."""
    lines, margins = [], [0]
    for margin, line in re.findall(r"^([ \t]*+)(\S.*)", text, re.MULTILINE):
        while len(margin) < margins[-1]:
            margins.pop()
        if len(margin) > margins[-1]:
            margins.append(len(margin))
        lines.append((len(margins) - 1, line.rstrip()))
    return lines


def reindented(text: str) -> str:
    return "\n".join(_STEP * level + line for level, line in levelled(text))


def marked(text: str) -> str:
    """Indentation turned back into markers."""
    pieces, last = [], 0
    for level, line in [*levelled(text), (0, "")]:
        pieces.append("{:" * (level - last) + ":}" * (last - level) + line)
        last = level
    return "".join(pieces)


class IndentedText:
    """Follows pieces of a grammar's text through a phenotype, as `indented` would lay them out."""

    start: Place = (0, 0, "")

    def __init__(self, text: str) -> None:
        self.text = text
        # White space and levels that no line could show count as the same, which keeps the places few.
        self._widest = max(len(line) - len(line.lstrip()) for line in text.split("\n")) + 1

    def after(self, place: Place, piece: str) -> Place | None:
        at, level, margin = place
        for number, part in enumerate(_WRITTEN_BREAKS.split(piece)):
            if number % 2:
                if margin is None and at < len(self.text):
                    if self.text[at] != "\n":
                        return None
                    at += 1
                level, margin = max(level + (part == "{:") - (part == ":}"), 0), ""
            elif margin is not None and not part.strip(string.whitespace):
                margin = (margin + part)[: self._widest]
            else:
                expected = part if margin is None else _STEP * level + margin + part
                if not self.text.startswith(expected, at):
                    return None
                at, margin = at + len(expected), None
        return (at, level, margin) if level <= self._widest + 1 else None
