"""Notation of other systems, which PonyGE2's dialect would read as text. It is refused, with the way to write it.

Nearly all of it could also be meant as text, so none is translated. Escaped bars and quotes are met in `tokens`.
"""

import itertools
import re
from collections.abc import Iterator

from deapx.core.errors import GrammarError
from deapx.encodings.ge.tokens import Token, ends_in_backslash

Body = list[Token]
"""The tokens of one alternative."""
_Finding = tuple[Token, str]

_AS_TEXT = "If it is meant as text, put it in quotes."
_LATEX = "left|leq|geq|log|ln|lim|lambda|gamma|ldots|langle|lfloor|lceil|land|lor|lnot"
_ANGLE = re.compile(r"\\[<>]"), (
    "is how GEVA and libGE write an angle bracket. Here, put the bare bracket in quotes, or write \\\\ for a backslash."
)  # fmt: skip
_BAR = re.compile(r"\\eb"), 'is how SGE and DSGE write a bar. Here, write "|", or \\\\ for a backslash.'
_CODON = re.compile(r"<GECodonValue[^<>]{0,60}>?|<GEXOMarker>"), (
    "is a symbol of GEVA and libGE. For a number, refer to a rule that lists the numbers or has GE_RANGE:n."
)  # fmt: skip
_UNQUOTED = [
    _ANGLE,
    _BAR,
    _CODON,
    (
        re.compile(rf"\\(?!{_LATEX})[lg]e?"),
        f"is how SGE and DSGE write a comparison. Here, write < <= > >= themselves. {_AS_TEXT}",
    ),
    (
        re.compile(r"\[[\w-]{1,60}, ?(?:int|float), ?\d++,[-+.\de ]++,[-+.\de ]++\]"),
        f"is a parameter of DSGE and DENSER. Here, a rule has to spell the number. {_AS_TEXT}",
    ),
    (
        re.compile("::="),
        f"follows no <name>. Unlike in EBNF and textbook BNF, a name has angle brackets and no spaces. {_AS_TEXT}",
    ),
    (re.compile(r"\(\*[^*]{0,200}+\*\)"), f"is a comment of EBNF. Here, a comment starts with #. {_AS_TEXT}"),
]
_PATTERNS = {"plain": _UNQUOTED, "quoted": [_ANGLE, _BAR], "reference": [_ANGLE, _CODON]}
_NAME = re.compile(r"<([^<>|\s]++)>")
_COMMENT = re.compile(r"(?://|/\*) ?[A-Za-z]")
_PUNCTUATION = re.compile(r"[\s()\[\]{}*+?,;]*+")
_OPTION = re.compile(r"\[|\{")
_REPEAT = re.compile(r"(?:^|\))[*+?](?=[\s)]|$)")
_GREEK = re.compile("[α-δζ-ω]")


def refuse_dialects(rules: dict[str, list[Body]]) -> None:
    """`rules` has the alternatives of each name, without the blank ones."""
    bodies = [body for alternatives in rules.values() for body in alternatives]
    findings = itertools.chain(
        _symbols(bodies, rules),
        _line_ends(bodies),
        _quoted_rules(bodies, rules),
        _shorthands(bodies, rules),
        *map(_groups, rules.values()),
        _operators(bodies, rules),
    )
    for token, finding in findings:
        raise GrammarError(f"Line {token.line}: {finding}")


def _symbols(bodies: list[Body], rules: dict[str, list[Body]]) -> Iterator[_Finding]:
    for token in itertools.chain.from_iterable(bodies):
        if token.kind == "reference" and token.text in rules:
            continue
        text = f"<{token.text}>" if token.kind == "reference" else token.text.replace("\\\\", " ")
        for pattern, meaning in _PATTERNS.get(token.kind, ()):
            if match := pattern.search(text):
                yield token, f"{match[0]} {meaning}"


def _line_ends(bodies: list[Body]) -> Iterator[_Finding]:
    for body in bodies:
        for at, token in enumerate(body):
            is_last = at == len(body) - 1
            if token.kind != "plain" or not (is_last or body[at + 1].kind == "newline"):
                continue
            if ends_in_backslash(token.text) and (not is_last or token.text[:-1][-1:].isspace()):
                mend = "Here, a rule goes on without one; write \\\\ for a backslash."
                yield token, f"a backslash at the end of a line is how GEVA and libGE join lines. {mend}"
            if is_last and at and body[at - 1].kind == "newline" and _COMMENT.match(token.text):
                yield token, f"{token.text[:2]} is a comment of EBNF. Here, a comment starts with #. {_AS_TEXT}"


def _quoted_rules(bodies: list[Body], rules: dict[str, list[Body]]) -> Iterator[_Finding]:
    """A rule's name in quotes, where nothing else uses the rule or the text round it is unquoted. Tags are text."""
    tokens = list(itertools.chain.from_iterable(bodies))
    used = {token.text for token in tokens if token.kind == "reference"} | set(list(rules)[:1])
    names = {name for token in tokens if token.kind == "quoted" for name in _NAME.findall(token.text)}
    suspects = {name for name in names if name in rules and f"/{name}" not in names}
    for body in bodies if suspects else ():
        is_mixed = any(token.kind == "plain" and token.text.strip() for token in body)
        for token in body:
            for name in _NAME.findall(token.text) if token.kind == "quoted" else ():
                if name in suspects and (is_mixed or name not in used):
                    mend = f"""Write '"'<{name}>'"' for the rule between quotes, or "<"{name}">" for the text."""
                    yield token, f"<{name}> in quotes is a rule in PODI, GRAPE and SGE, but text in PonyGE2. {mend}"


def _shorthands(bodies: list[Body], rules: dict[str, list[Body]]) -> Iterator[_Finding]:
    spell_out = f"for a range in EBNF. Here, list every alternative, or use GE_RANGE:n. {_AS_TEXT}"
    has_greek = any(_GREEK.search(token.text) for body in bodies for token in body)
    for alternatives in rules.values():
        for at, body in enumerate(alternatives):
            kinds, first = [token.kind for token in body], body[0]
            if kinds == ["plain"] and first.text == "ε" and not has_greek:
                yield first, f'ε stands for empty text in textbook BNF and EBNF. Here, write "". {_AS_TEXT}'
            if kinds == ["plain"] and first.text in ("...", "…") and 0 < at < len(alternatives) - 1:
                yield first, f"{first.text} stands {spell_out}"
            if kinds == ["quoted", "plain", "quoted"] and (dots := body[1].text.strip()) in ("..", "...", "…"):
                yield first, f"{dots} stands {spell_out}"


def _groups(alternatives: list[Body]) -> Iterator[_Finding]:
    """A bracket that one alternative opens and a later one closes. A list of single characters may have both."""
    opener = None
    for body in alternatives:
        text = "".join(token.text for token in body if token.kind == "plain")
        if len(body) == 1 and len(text.lstrip("\\")) <= 1:
            continue
        balance = sum(map(text.count, "([{")) - sum(map(text.count, ")]}")) - text.count("{:") + text.count(":}")
        if balance > 0:
            opener = body[0]
        elif balance < 0 and opener:
            mend = "Give the group a rule of its own. If the bar or the brackets are meant as text, put them in quotes."
            yield opener, f"a bar inside brackets is a group in EBNF, but here it ends the alternative. {mend}"


def _operators(bodies: list[Body], rules: dict[str, list[Body]]) -> Iterator[_Finding]:
    """EBNF's operators are known by their company: a grammar that has all its other text in quotes."""
    tokens = list(itertools.chain.from_iterable(bodies))
    if not all(_PUNCTUATION.fullmatch(token.text) for token in tokens if token.kind == "plain"):
        return
    if not any(token.kind == "quoted" and any(map(str.isalnum, token.text)) for token in tokens):
        return
    mend = f'Here, repeat by recursion, as in <xs> ::= <x> | <x><xs>, and let "" be an alternative. {_AS_TEXT}'
    for body in bodies:
        for at, token in enumerate(body):
            if token.kind != "plain" or len(body) == 1:
                continue
            # Followed at once by an operand, as in <e>+<e>, a sign is infix.
            text = "x" * (at == 0) + token.text + "x" * (at < len(body) - 1 and body[at + 1].kind != "newline")
            if match := _OPTION.search(text) or _REPEAT.search(text):
                yield token, f"{match[0][-1]} marks an option or a repetition in EBNF. {mend}"
    ends = [alternatives[-1][-1] for alternatives in rules.values() if alternatives]
    if all(end.kind == "plain" and end.text.endswith(";") for end in ends):
        yield ends[0], f"; ends a rule in EBNF. Here, a rule runs up to the next one. {_AS_TEXT}"
