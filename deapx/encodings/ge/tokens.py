"""A grammar's text, cut into rule heads, references, bars and pieces of text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from deapx.core.errors import GrammarError


class Token(NamedTuple):
    kind: str
    text: str
    line: int


_TOKEN = re.compile(
    r"""<(?P<head>[^<>|\s]++)>\s*+::= | <(?P<reference>[^<>|\s]++)> | (?P<bar>\|) | (?P<comment>\#.*)
    | (?P<quoted>'[^'\n]*+'|"[^"\n]*+") | (?P<unclosed>['"]) | (?P<newline>\n\s*+)
    | (?P<plain>.(?:[^<|\#'"\n]++|<(?![^<>|\s]++>))*+)""",
    re.VERBOSE,
)
_ESCAPED = {
    "|": '\\| is how GEVA, libGE and PODI write a bar. Here, write "|" for a bar, or \\\\ for a backslash.',
    "#": '\\# is how GEVA and libGE write a hash. Here, write "#" for a hash, or \\\\ for a backslash.',
    '"': "\\\" is how GEVA, libGE and EBNF write a quote. Here, write '\"' for a quote, or \\\\ for a backslash.",
    "'": "\\' is how GEVA, libGE and EBNF write a quote. Here, write \"'\" for a quote, or \\\\ for a backslash.",
}


def tokenise(text: str) -> Iterator[Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind == "unclosed":
            other = "'\"'" if match[0] == '"' else '"\'"'
            raise GrammarError(
                f"Line {line}: the quote {match[0]} is never closed. Write {other} for the character. Unlike in alogos "
                "and EBNF, quoted text ends on its line, and a backslash protects no quote; \\n is a line break."
            )
        if (
            kind == "plain"
            and ends_in_backslash(match[0])
            and (following := text[match.end() : match.end() + 1]) in _ESCAPED
        ):
            raise GrammarError(f"Line {line}: {_ESCAPED[following]}")
        breaks = match[0].count("\n")
        if kind != "comment":
            yield Token(kind, "\n" * breaks if kind == "newline" else match[kind], line)
        line += breaks


def ends_in_backslash(text: str) -> bool:
    """Whether the last character is a backslash that no other escapes."""
    return (len(text) - len(text.rstrip("\\"))) % 2 == 1


def stripped(body: list[Token]) -> list[Token]:
    """Without the unquoted white space at both ends and round line breaks."""
    solid = [at for at, token in enumerate(body) if token.kind not in ("plain", "newline") or token.text.strip()]
    body = body[solid[0] : solid[-1] + 1] if solid else []
    for at, token in enumerate(body):
        if token.kind == "plain":
            text = token.text.lstrip() if at == 0 or body[at - 1].kind == "newline" else token.text
            text = text.rstrip() if at == len(body) - 1 or body[at + 1].kind == "newline" else text
            body[at] = Token("plain", text, token.line)
    return body
