import inspect
import re
import subprocess
import sys

import pytest

import deapx
from deapx.cli import app
from deapx.core.hookspecs import HOOKS
from deapx.core.names import KINDS

from toys import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(examples(page)), "utf-8")
    finished = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_every_hook_and_command_is_documented():
    commands = [f"deapx {command.name or command.callback.__name__}" for command in app.registered_commands]
    assert [name for name in [*HOOKS, *commands] if name not in MANUAL] == []


@pytest.mark.parametrize("kind", KINDS)
def test_every_registered_name_is_documented_with_its_options(kind):
    registry = deapx.default_registry()
    for name in registry.names(kind):
        parameters = inspect.signature(registry.factory(kind, name)).parameters.values()
        words = [name, *(each.name for each in parameters if each.kind != each.VAR_KEYWORD)]
        assert [word for word in words if not re.search(rf"`{word}[`=:]", MANUAL)] == []


def test_every_public_name_exists_and_is_in_the_reference():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in deapx.__all__ if not getattr(deapx, name) or f"deapx.{name}" not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(
        r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    )
    assert [link for link in links if not (page.parent / link).exists()] == []
