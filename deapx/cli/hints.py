"""Help for flags that do not exist."""

import inspect
from typing import Any

from typer.core import TyperCommand

import deapx
from deapx.cli import reading
from deapx.core.errors import OptionError


class SearchCommand(TyperCommand):
    """A command that, given the likes of --history, says where that belongs."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # Typer does not export the class for an unknown flag
            if type(error).__name__ == "NoSuchOption" and (hint := _home_of(flag := vars(error)["option_name"])):
                raise OptionError(f"There is no flag {flag}. {hint}") from None
            raise


def _home_of(flag: str) -> str | None:
    option = flag.lstrip("-").replace("-", "_")
    if option in inspect.signature(reading.reading_options).parameters:
        return f"It is an option of the table, as in 'table.csv:{option}=VALUE'."
    return deapx.default_registry().home_of(option, "VALUE")
