"""A grammar for a problem that has only a primitive set."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from deapx.core.errors import GrammarError
from deapx.core.origin import seeded
from deapx.engine import code

if TYPE_CHECKING:
    from deapx.engine.language import Language

_SAMPLES, _FEW_VALUES = 1000, 50
# Without the empty digit a hand-written 0.5 would have to be 0.500.
_DIGITS = '<digit> ::= 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | ""'


def derive_grammar(language: "Language") -> str:
    """BNF with one rule for each type, in which primitives are calls.

    Alternatives are repeated so that calls and leaves are about equally likely, however many columns there are.
    """
    pset, vocabulary = language.pset, language.vocabulary
    finishing = _finishing_types(pset)
    if pset.ret not in finishing:
        raise GrammarError(f"No program of the primitive set can finish: it needs a terminal of type {pset.ret}.")
    types, rules = [pset.ret], []
    extras: dict[Any, tuple[str, str]] = {}

    def rule_for(kind: Any) -> str:
        if kind not in types:
            types.append(kind)
        return f"<e{types.index(kind) or ''}>"

    for kind in types:
        usable = [p for p in pset.primitives.get(kind, []) if finishing.issuperset(p.args)]
        calls = [f"{_name(vocabulary, p.name)}({', '.join(map(rule_for, p.args))})" for p in usable]
        terminals = pset.terminals.get(kind, [])
        leaves = [
            _leaf(vocabulary, terminal, language.word(terminal), language.columns)
            for terminal in terminals
            if not _is_ephemeral(terminal)
        ]
        copies = max(1, len(leaves) // 4)
        for ephemeral in filter(_is_ephemeral, terminals):
            if ephemeral not in extras:
                extras[ephemeral] = _constants(f"<c{len(extras) or ''}>", ephemeral.func, language.constants)
            leaves += [extras[ephemeral][0]] * copies
        if calls and leaves:
            # A call opens this many more places than it fills. With fewer leaves most genomes would never finish.
            weight = max(len(calls), sum(primitive.arity - 1 for primitive in usable))
            calls, leaves = calls * max(1, len(leaves) // weight), leaves * math.ceil(weight / len(leaves))
        rules.append(f"{rule_for(kind)} ::= {' | '.join(calls + leaves)}")
    rules += [rule for _, rule in extras.values()]
    return "\n".join(rules + [_DIGITS] * any("<digit>" in rule for rule in rules)) + "\n"


def _is_ephemeral(terminal: Any) -> bool:
    """DEAP lists an ephemeral as the class of its values."""
    return isinstance(terminal, type)


def _finishing_types(pset: Any) -> set[Any]:
    found = {kind for kind, terminals in pset.terminals.items() if terminals}
    while True:
        new = {kind for kind, options in pset.primitives.items() if any(found.issuperset(p.args) for p in options)}
        if new <= found:
            return found
        found |= new


def _name(vocabulary: dict[str, bytes], name: str) -> str:
    if not name.isidentifier() or name not in vocabulary:
        raise GrammarError(f"A grammar cannot spell {name!r}. Give it a name of letters, digits and underscores.")
    return name


def _leaf(vocabulary: dict[str, bytes], terminal: Any, word: bytes, columns: int) -> str:
    opcode, _, value = code.nodes(word)[0]
    if opcode == code.Op.COLUMN and value >= columns:
        return str(terminal.value)  # a scaled input, spelt out in the user's units
    for name in (str(terminal.value), terminal.name):
        if name.isidentifier() and vocabulary.get(name) == word:
            return name
    if opcode == code.Op.COLUMN:
        return f"x[{value}]"
    return repr(value) if opcode == code.Op.CONSTANT else _name(vocabulary, terminal.name)


def _constants(name: str, draw: Callable[[], Any], stated: tuple[float, float] | None) -> tuple[str, str]:
    """An alternative that stands for an ephemeral constant, and the rule that it needs."""
    values = sorted({*map(float, stated)} if stated else _sampled(draw))
    low, high = values[0], values[-1]
    if len(values) <= (1 if stated else _FEW_VALUES) or not math.isfinite(high - low):
        return name, f"{name} ::= {' | '.join(map(repr, values))}"
    if not stated and all(value.is_integer() for value in values):
        whole = range(int(low), int(high) + 1) if high - low <= _SAMPLES else map(int, values)
        return name, f"{name} ::= {' | '.join(map(str, whole))}"
    # The range is cut into 10 to 100 cells of a power of ten. A codon picks the cell, and two more add digits.
    power = math.floor(math.log10(high - low)) - 1
    places, exponent = (-power, "") if -6 <= power <= 0 else (0, f"e{power}")
    cells = range(round(low / 10.0**power), round(high / 10.0**power))
    starts = []
    for cell in cells:
        whole_part, fraction = divmod(cell if cell >= 0 else -cell - 1, 10**places)
        starts.append(f"{'-' * (cell < 0)}{whole_part}.{str(fraction).zfill(places) if places else ''}")
    return f"{name}<digit><digit>{exponent}", f"{name} ::= {' | '.join(starts)}"


def _sampled(draw: Callable[[], Any]) -> set[float]:
    """What an ephemeral draws. The grammar is the same every time, and the global generators are left as they were."""
    with seeded(0, draw):
        drawn = [draw() for _ in range(_SAMPLES)]
    try:
        return set(map(float, drawn))
    except (TypeError, ValueError):
        raise GrammarError(f"A grammar can stand only for ephemerals that are numbers, not {drawn[0]!r}.") from None
