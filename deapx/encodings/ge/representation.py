"""Genomes whose phenotypes are any text, and genomes whose phenotypes are the engine's expressions."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from deapx.core.errors import GrammarError, ProgramError
from deapx.core.protocols import Individual
from deapx.encodings.ge.genome import Genome
from deapx.encodings.ge.initialisers import Initialiser
from deapx.encodings.ge.reverse import choices_for
from deapx.engine import code
from deapx.engine.expression import Parser, ProgramTooLarge

_REMEMBERED_BYTES = 2**23
_ENTRY_BYTES = 150
_WITNESSES, _WITNESS_LENGTH = 20_000, 1000
_COLUMN = re.compile(r"\bx\s*\[(?:\s*:\s*,)?\s*(\d+)\s*\]|\bx(\d+)\b")


class TextGenomes:
    """The `Representation` for a language that only the user's own `evaluate` understands."""

    def __init__(self, initialiser: Initialiser) -> None:
        self.initialiser, self.mapper = initialiser, initialiser.mapper

    def create(self, count: int) -> list[Genome]:
        return self.initialiser(count)

    def program(self, individual: Individual) -> Any:
        return self.mapper.phenotype(individual)

    def size(self, individual: Individual) -> int:
        """The codons used, and 0 for an invalid individual."""
        _, text, used = self.mapper.mapping(individual)
        return 0 if text is None else used

    def parse(self, text: str) -> Genome:
        """A genome that maps to the text, with a random tail like those of the initial population."""
        if not isinstance(text, str):
            raise ProgramError(f"A phenotype must be text, not {type(text).__name__}.")
        mapper = self.mapper
        codons = [codon for rule, choice in choices_for(mapper.grammar, text) for codon in mapper.codons(rule, choice)]
        genome = Genome(codons, mapper)
        genome.frombytes(self.initialiser.tail_for(len(codons)))
        if genome.phenotype is None:
            raise ProgramError(f"Deriving {text[:200]!r} goes deeper than depth_limit={mapper.depth_limit}. Raise it.")
        return genome

    def dump(self, individual: Individual) -> list[int]:
        return list(map(int, individual))

    def load(self, data: Any) -> Genome:
        return Genome(data, self.mapper)


class ExpressionGenomes(TextGenomes):
    """For deapx's own problems. It refuses at once a grammar that it sees to be of another language."""

    def __init__(self, initialiser: Initialiser, parser: Parser) -> None:
        super().__init__(initialiser)
        self.parser = parser
        self._programs: dict[bytes, bytes] = {}
        self._remembered = 0
        for text in itertools.islice(self.mapper.grammar.analysis.witnesses(_WITNESS_LENGTH), _WITNESSES):
            try:
                parser.parse(text)
            except ProgramError as error:
                raise _not_an_expression(error) from None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_programs": {}, "_remembered": 0}

    def program(self, individual: Individual) -> bytes | None:
        text = self.mapper.mapping(individual)[1]
        if text is None:
            return None
        if (program := self._programs.get(text)) is None:
            try:
                program = self.parser.parse(text)
            except ProgramTooLarge:
                return None
            except ProgramError as error:
                raise _not_an_expression(error) from None
            self._remembered += len(text) + len(program) + _ENTRY_BYTES
            if self._remembered > _REMEMBERED_BYTES:
                self._programs, self._remembered = {}, 0
            self._programs[text] = program
        return program

    def parse(self, text: str) -> Genome:
        """A genome with the program of the text, which the grammar may spell in another way."""
        program, errors = self.parser.parse(text), []
        for spelling in dict.fromkeys(self._spellings(text, program)):
            try:
                genome = super().parse(spelling)
            except ProgramError as error:
                errors.append(error)
                continue
            if self.program(genome) == program:
                return genome
        raise errors[0] if errors else ProgramError(f"The grammar cannot derive {text[:200]!r}.")

    def _spellings(self, text: str, program: bytes) -> Iterator[str]:
        yield text
        for form in (r"x[\1\2]", r"x[:, \1\2]", r"x\1\2"):
            yield _COLUMN.sub(form, str(text))
        source = self.mapper.grammar.text
        mentioned = set(re.findall(r"\w+", source))
        names = {word: name for name, word in self.parser.vocabulary.items() if name in mentioned}
        stack: list[str] = []  # as calls, which is how a derived grammar writes
        for at, (opcode, arity, value) in reversed(list(enumerate(code.nodes(program)))):
            plain = f"x[{value}]" if opcode == code.Op.COLUMN else repr(value)
            name = names.get(program[at * code.WORD : (at + 1) * code.WORD], plain)
            stack.append(f"{name}({', '.join(stack.pop() for _ in range(arity))})" if arity else name)
            if len(stack[-1]) > 10 * _WITNESS_LENGTH:
                return
        yield stack[0]


def _not_an_expression(error: ProgramError) -> GrammarError:
    return GrammarError(f"The grammar makes a phenotype that is no expression of this problem. {error}")
