"""Read BNF in the dialect of PonyGE2 and GRAPE. docs/grammars.md describes it."""

import codecs
import itertools
import re
from collections.abc import Mapping
from typing import NamedTuple

from deapx.core.errors import GrammarError
from deapx.core.messages import suggestion
from deapx.encodings.ge.dialects import Body, refuse_dialects
from deapx.encodings.ge.tokens import Token, stripped, tokenise

MAX_CHARACTERS = 5_000_000
MAX_TOKENS = 1_500_000
MAX_RULES = 100_000
MAX_ALTERNATIVES = 1_000_000

Alternative = tuple[str | int, ...]
"""Pieces of text, and the numbers of the rules that it refers to."""


class Rule(NamedTuple):
    name: str
    line: int
    alternatives: list[Alternative]
    has_blank: bool
    """Whether a blank alternative was dropped."""


_ESCAPE = re.compile(
    r"""\\(?:[\\'"abfnrtv]|[0-3][0-7]{2}|[0-7]{1,2}"""
    r"|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[-A-Za-z0-9 ]{1,99}\})"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_RANGE = "GE_RANGE:"
_HEADS = "EBNF's bare names and comments, and names with spaces, are not read."
BLANKS = 'A blank alternative is empty text in PODI, alogos and SGE, but is dropped here: write "" for empty text.'


def read_rules(text: str, ranges: Mapping[str, int]) -> list[Rule]:
    """The rules of a grammar, in order."""
    if len(text) > MAX_CHARACTERS:
        raise GrammarError(f"The grammar has more than {MAX_CHARACTERS:,} characters, which is the limit.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    tokens = list(itertools.islice(tokenise(text), MAX_TOKENS + 1))
    if len(tokens) > MAX_TOKENS:
        raise GrammarError(f"The grammar has more than {MAX_TOKENS:,} names, bars and pieces of text, the limit.")
    heads = _heads(tokens)
    numbers = {name: number for number, name in enumerate(heads)}
    written = _bodies(tokens)
    bodies = {name: list(filter(None, alternatives)) for name, alternatives in written.items()}
    refuse_dialects(bodies)
    rules, total = [], 0
    for name, line in heads.items():
        alternatives: list[Alternative] = []
        for body in bodies[name]:
            count = _range(body, ranges)
            total += 1 if count is None else count
            if total > MAX_ALTERNATIVES:
                raise GrammarError(f"Line {body[0].line}: more than {MAX_ALTERNATIVES:,} alternatives, the limit.")
            alternatives += [_alternative(body, numbers)] if count is None else [(str(n),) for n in range(count)]
        if not alternatives:
            raise GrammarError(f"Line {line}: <{name}> has no alternatives. {BLANKS}")
        rules.append(Rule(name, line, alternatives, len(bodies[name]) < len(written[name])))
    return rules


def _heads(tokens: list[Token]) -> dict[str, int]:
    """The line of each rule."""
    lines: dict[str, int] = {}
    for kind, name, line in tokens:
        if kind != "head":
            continue
        if name in lines:
            raise GrammarError(
                f"Line {line}: <{name}> is already defined on line {lines[name]}. "
                "Unlike in alogos, GEVA and libGE, a rule is written once: join the two with '|'."
            )
        if len(lines) == MAX_RULES:
            raise GrammarError(f"Line {line}: more than {MAX_RULES:,} rules, the limit.")
        lines[name] = line
    if not lines:
        raise GrammarError(f"The grammar has no rule. A rule looks like: <e> ::= <e>+<e> | x0. {_HEADS}")
    return lines


def _bodies(tokens: list[Token]) -> dict[str, list[Body]]:
    """The alternatives of each rule, blank ones included."""
    bodies: dict[str, list[Body]] = {}
    preamble: list[Body] = [[]]
    current = preamble
    for token in tokens:
        if token.kind == "head":
            current = bodies[token.text] = [[]]
        elif token.kind == "bar" and current is not preamble:
            current.append([])
        else:
            current[-1].append(token)
    for token in stripped(preamble[0]):
        raise GrammarError(
            f"Line {token.line}: text before the first rule. Start it with '#' or with '<name> ::='. {_HEADS}"
        )
    return {name: list(map(stripped, alternatives)) for name, alternatives in bodies.items()}


def _range(body: Body, ranges: Mapping[str, int]) -> int | None:
    """n, if the alternative is GE_RANGE:n."""
    kind, text, line = body[0]
    if kind != "plain" or not text.startswith(_RANGE):
        return None
    bound = text.removeprefix(_RANGE).strip()
    if len(body) > 1:
        raise GrammarError(f"Line {line}: {_RANGE}n must be a whole alternative. Give it a rule of its own.")
    if bound.isascii() and bound.isdigit():
        return int(bound.lstrip("0")[:18] or 0)
    if bound not in ranges:
        known = suggestion(bound[:80], ranges) if ranges else ""
        mend = "Write a whole number, or supply the name through `ranges` (--range NAME=N for `deapx grammar`)."
        raise GrammarError(f"Line {line}: the range {bound[:80]!r} has no value. {mend} {known}".rstrip())
    return ranges[bound]


def _alternative(body: Body, numbers: dict[str, int]) -> Alternative:
    pieces: list[str | int] = []
    texts: list[str] = []
    for kind, text, line in body:
        if kind != "reference":
            texts.append(_unescaped(text[1:-1] if kind == "quoted" else text, line))
        elif text in numbers:
            pieces += ["".join(texts), numbers[text]]
            texts = []
        else:
            hint = suggestion(text[:80], [name[:80] for name in list(numbers)[:1000]])
            raise GrammarError(f'Line {line}: <{text}> is not defined. {hint} Write "<" for the character.')
    return tuple(piece for piece in [*pieces, "".join(texts)] if piece != "")


def _unescaped(text: str, line: int) -> str:
    try:
        text = _ESCAPE.sub(lambda match: codecs.decode(match[0], "unicode_escape"), text)
    except UnicodeDecodeError as error:
        raise GrammarError(f"Line {line}: {error.object.decode()} is not a character.") from None
    if lone := _SURROGATE.search(text):
        raise GrammarError(f"Line {line}: {lone[0]!a} is half of a surrogate pair. Write the character itself.")
    return text
