from typing import NamedTuple

import pytest

from deapx.encodings.ge import Grammar


class Derived(NamedTuple):
    text: str
    used: int
    depth: int
    expansions: list  # (rule, alternative, level)


class OutOfBounds(Exception):
    pass


def plain_map(grammar, codons, wraps=0, eager=False, depth_limit=90):
    """The textbook mapper. None for an invalid genome."""
    stream, read, expansions = list(codons) * (wraps + 1), [], []

    def expand(rule, level):
        alternatives, choice = grammar.rules[rule].alternatives, 0
        if level + 1 > depth_limit:
            raise OutOfBounds
        if eager or len(alternatives) > 1:
            if len(read) == len(stream):
                raise OutOfBounds
            read.append(stream[len(read)])
            choice = read[-1] % len(alternatives)
        expansions.append((rule, choice, level))
        return "".join(piece if isinstance(piece, str) else expand(piece, level + 1) for piece in alternatives[choice])

    try:
        return Derived(expand(0, 1), len(read), 1 + max(level for _, _, level in expansions), expansions)
    except OutOfBounds:
        return None


@pytest.fixture(scope="session")
def oracle():
    return plain_map


@pytest.fixture(scope="session")
def arithmetic():
    return Grammar(
        """
        <e> ::= <e>+<e> | (<e> * <e>) | sin(<e>) | x[0] | x[1] | <number>
        <number> ::= <d>.<d>
        <d> ::= GE_RANGE:10
        """
    )


@pytest.fixture(scope="session")
def peers_grammars(shared):
    """The files of PonyGE2 and GRAPE, by their path under grammars/."""
    folder, ranges = shared / "grammars", {"dataset_n_vars": 5, "dataset_n_is": 3, "dataset_n_os": 2}
    return {path.relative_to(folder).as_posix(): Grammar.from_file(path, ranges) for path in sorted(folder.glob("*/*"))}
