"""A report is one file with no script and no outside resource. The templates escape all text."""

import base64
import functools
from typing import TYPE_CHECKING

import jinja2

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@functools.cache
def templates(package: str) -> jinja2.Environment:
    """Those of the package, and the shared ones."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(each, "") for each in (package, "deapx.pages")])
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def embedded(figure: "Figure", outlines: bool = False) -> str:
    from deapx.pages.panels import image

    return "data:image/svg+xml;base64," + base64.b64encode(image(figure, outlines=outlines)).decode()
