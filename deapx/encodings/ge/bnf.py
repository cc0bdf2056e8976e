"""Read BNF in the dialect of PonyGE2 and GRAPE. docs/grammars.md describes it."""

import codecs
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from deapx.core.errors import GrammarError
from deapx.core.messages import suggestion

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


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


_TOKEN = re.compile(
    r"""<(?P<head>[^<>|\s]++)>\s*+::= | <(?P<reference>[^<>|\s]++)> | (?P<bar>\|) | (?P<comment>\#.*)
    | (?P<quoted>'[^'\n]*+'|"[^"\n]*+") | (?P<unclosed>['"]) | (?P<newline>\n\s*+)
    | (?P<plain>.(?:[^<|\#'"\n]++|<(?![^<>|\s]++>))*+)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(
    r"""\\(?:[\\'"abfnrtv]|[0-3][0-7]{2}|[0-7]{1,2}"""
    r"|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[-A-Za-z0-9 ]{1,99}\})"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_RANGE = "GE_RANGE:"


def read_rules(text: str, ranges: Mapping[str, int]) -> list[Rule]:
    """The rules of a grammar, in order."""
    if len(text) > MAX_CHARACTERS:
        raise GrammarError(f"The grammar has more than {MAX_CHARACTERS:,} characters, which is the limit.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    tokens = list(itertools.islice(_tokens(text), MAX_TOKENS + 1))
    if len(tokens) > MAX_TOKENS:
        raise GrammarError(f"The grammar has more than {MAX_TOKENS:,} names, bars and pieces of text, the limit.")
    rules, numbers = _heads(tokens)
    current, total = -1, 0
    body: list[_Token] = []
    for token in [*tokens, _Token("bar", "", 0)]:
        if token.kind not in ("head", "bar"):
            body.append(token)
            continue
        body = _stripped(body)
        if current < 0 and (body or token.kind == "bar"):
            line = (body[0] if body else token).line
            raise GrammarError(f"Line {line}: text before the first rule. Start it with '#' or with '<name> ::='.")
        if body:
            count = _range(body, ranges)
            total += 1 if count is None else count
            if total > MAX_ALTERNATIVES:
                raise GrammarError(f"Line {body[0].line}: more than {MAX_ALTERNATIVES:,} alternatives, the limit.")
            new = [_alternative(body, numbers)] if count is None else [(str(number),) for number in range(count)]
            rules[current].alternatives.extend(new)
        body, current = [], current + (token.kind == "head")
    for rule in rules:
        if not rule.alternatives:
            raise GrammarError(f'Line {rule.line}: <{rule.name}> has no alternatives. Write "" for empty text.')
    return rules


def _tokens(text: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind == "unclosed":
            other = "'\"'" if match[0] == '"' else '"\'"'
            raise GrammarError(f"Line {line}: the quote {match[0]} is never closed. Write {other} for the character.")
        breaks = match[0].count("\n")
        if kind != "comment":
            yield _Token(kind, "\n" * breaks if kind == "newline" else match[kind], line)
        line += breaks


def _heads(tokens: list[_Token]) -> tuple[list[Rule], dict[str, int]]:
    rules: list[Rule] = []
    numbers: dict[str, int] = {}
    for kind, name, line in tokens:
        if kind != "head":
            continue
        if name in numbers:
            first = rules[numbers[name]].line
            raise GrammarError(f"Line {line}: <{name}> is already defined on line {first}. Join the two with '|'.")
        if len(rules) == MAX_RULES:
            raise GrammarError(f"Line {line}: more than {MAX_RULES:,} rules, the limit.")
        numbers[name] = len(rules)
        rules.append(Rule(name, line, []))
    if not rules:
        raise GrammarError("The grammar has no rule. A rule looks like: <e> ::= <e>+<e> | x0")
    return rules, numbers


def _stripped(body: list[_Token]) -> list[_Token]:
    """Without the unquoted white space at both ends and round line breaks."""
    solid = [at for at, token in enumerate(body) if token.kind not in ("plain", "newline") or token.text.strip()]
    body = body[solid[0] : solid[-1] + 1] if solid else []
    for at, token in enumerate(body):
        if token.kind == "plain":
            text = token.text.lstrip() if at == 0 or body[at - 1].kind == "newline" else token.text
            text = text.rstrip() if at == len(body) - 1 or body[at + 1].kind == "newline" else text
            body[at] = _Token("plain", text, token.line)
    return body


def _range(body: list[_Token], ranges: Mapping[str, int]) -> int | None:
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


def _alternative(body: list[_Token], numbers: dict[str, int]) -> Alternative:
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
