"""Which mark separates the cells of a text, where a comma or a space may also be part of a number."""

import re

from deapx.data.reading.grid import WHITE_SPACE

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SPACED_NUMBERS = re.compile(rf"\s*{_NUMBER} (?!\d{{3}}\b.*[;\t|]) *{_NUMBER}(?:\s|$)")


def find_separator(lines: list[str]) -> str:
    """The separator. CleverCSV chooses, among those that remain once numbers have had their say."""
    if 2 * sum(bool(_SPACED_NUMBERS.match(line[:200])) for line in lines) > len(lines):
        return WHITE_SPACE
    if "," not in lines[0] and all(re.fullmatch(f"{_NUMBER}%?", line.strip()[:100]) for line in lines[1:]):
        return WHITE_SPACE if len(lines) == 1 and ";" not in lines[0] else ";"  # one column, perhaps with commas
    if re.search("[,;\t|]", lines[0]) is None and len({len(line.split()) for line in lines}) == 1 and " " in lines[0]:
        return WHITE_SPACE  # a header with no other mark, over rows with decimal commas
    # A rare mark that cuts every line alike is the separator, however regular the decimal commas are.
    regular = [mark for mark in ";\t|" if {line.count(mark) for line in lines} == {lines[0].count(mark) or -1}]
    sample = "\n".join(lines[: max(3, 20_000 // max(1, *map(len, lines)))])[:60_000] + "\n"
    for candidates in (regular or list(",;\t|"), [WHITE_SPACE]):
        common = [mark for mark in candidates if 2 * sum(mark in line for line in lines) >= len(lines)]
        if len(common) > 1:
            import clevercsv

            if (dialect := clevercsv.Detector().detect(sample, common)) and dialect.delimiter:
                return str(dialect.delimiter)
        if common:
            return common[0]
    return ","
