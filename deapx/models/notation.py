"""A model's formulas as equations: in text, SymPy and LaTeX."""

from typing import Any

import numpy as np

from deapx.engine.code import WORD, Op, constant, symbol
from deapx.models.formulas import Formulas
from deapx.models.names import code_names, latex_name, text_name
from deapx.models.schema import Schema
from deapx.symbolic.constants import free_constants
from deapx.symbolic.export import infix


def term_names(count: int, schema: Schema) -> list[str]:
    return code_names((f"t{at + 1}" for at in range(count)), schema.names)


def _left_sides(formulas: Formulas, schema: Schema) -> list[str]:
    """Of the outputs."""
    if formulas.rule != "logits":
        return [schema.target]
    if len(schema.classes) == 2:
        return [f"log_odds({schema.classes[1]!r})"]
    return [f"score({label!r})" for label in schema.classes]


def equations(formulas: Formulas, schema: Schema) -> list[tuple[str, str]]:
    """The left and right side of each, in Python's notation."""
    shared, own = term_names(len(formulas.shared), schema), [primitive.name for primitive in formulas.foreign]
    names = [text_name(name, own) for name in schema.names + shared]
    texts = [infix(program, names, formulas.foreign) for program in formulas.programs]
    if formulas.rule == "logits":
        return list(zip(shared + _left_sides(formulas, schema), texts, strict=True))
    if formulas.rule == "threshold":
        texts = [f"{schema.classes[1]!r} if {texts[0]} >= 0.5 else {schema.classes[0]!r}"]
    elif formulas.rule == "nearest_class":
        texts = [f"nearest_class({', '.join(texts)})"]
    return [(text_name(schema.target), texts[0])]


def sympy(formulas: Formulas, schema: Schema) -> Any:
    from sympy import Ge, Ne, Symbol

    from deapx.symbolic.sympy_export import to_sympy

    columns = list(map(Symbol, schema.names))
    columns += [to_sympy(term, columns, formulas.foreign) for term in formulas.shared]
    outputs = [to_sympy(output, columns, formulas.foreign) for output in formulas.outputs]
    if formulas.rule == "nearest_class":
        outputs = formulas.scores(np.array(outputs, object)[:, None])[:, 0].tolist()
    elif formulas.rule in ("threshold", "truth"):
        return Ge(outputs[0], 0.5) if formulas.rule == "threshold" else Ne(outputs[0], 0)
    return outputs[0] if len(outputs) == 1 else dict(zip(schema.classes, outputs, strict=True))


def latex(formulas: Formulas, schema: Schema, terms_per_line: int | None) -> str:
    import sympy

    from deapx.symbolic.sympy_export import to_sympy

    nearest = formulas.rule == "nearest_class"
    terms = term_names(len(formulas.outputs if nearest else formulas.shared), schema)
    symbols = {
        sympy.Symbol(name): f"[{latex_name(name)}]" if "=" in name else latex_name(name)
        for name in schema.names + terms
    }
    style = {"symbol_names": symbols, "mul_symbol": r"\,"}  # or two names would run together
    programs = formulas.programs
    if formulas.constants:  # SymPy would multiply a user's law out, so its numbers go in as symbols
        for place, value in free_constants(programs[0]):
            number = symbol(Op.COLUMN, 0, len(symbols))
            programs[0] = programs[0][:place] + number + programs[0][place + WORD :]
            text = sympy.latex(to_sympy(constant(value), [], ()))
            symbols[sympy.Dummy(f" {place:06}")] = rf"\left({text}\right)" if value < 0 or "cdot" in text else text
        style["mul_symbol"] = "dot"
    expressions = [to_sympy(program, list(symbols), formulas.foreign) for program in programs]
    if nearest:
        expressions.append(sympy.Function("nearest class")(*map(sympy.Symbol, terms)))
    condition = r" \geq 0.5" * (formulas.rule == "threshold")
    if len(expressions) == 1 and not terms_per_line:
        return str(sympy.latex(expressions[0], **style)) + condition
    lines = []
    for left, expression in zip(terms + _left_sides(formulas, schema), expressions, strict=True):
        parts = [sympy.latex(part, **style) for part in expression.as_ordered_terms()]
        parts[1:] = [part if part.startswith("-") else f"+ {part}" for part in parts[1:]]
        step = terms_per_line or len(parts)
        rows = (" ".join(parts[at : at + step]) for at in range(0, len(parts), step))
        lines.append(f"{latex_name(left)} &= " + r" \\ &\quad ".join(rows) + condition)
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def wrapped(equation: str, indent: int = 4, width: int = 100) -> str:
    """Broken before a + or a − that is outside all brackets and backticks."""
    pieces, depth, quoted = [""], 0, False
    for at, character in enumerate(equation):
        quoted ^= character == "`"
        depth += 0 if quoted else (character == "(") - (character == ")")
        if not (quoted or depth) and equation[at : at + 3] in (" + ", " - "):
            pieces.append("")
        pieces[-1] += character
    lines = pieces[:1]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) > width:
            lines.append(" " * (indent - 1))
        lines[-1] += piece
    return "\n".join(lines)
