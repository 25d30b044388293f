import re

import pytest
import typer

from singletable.cli import commands
from singletable.cli.app import _group
from singletable.output.reference import reference
from tests.docs import api_reference
from tests.docs.blocks import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
SHARED = {"--format", "--lock", "--resource", "--parameter", "--profile", "--region", "--endpoint-url"}


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```$", "", text_of(page), flags=re.MULTILINE | re.DOTALL)


def options_by_command(command, words=()):
    if not hasattr(command, "commands"):
        return {" ".join(words): {name for one in command.params for name in one.opts if name.startswith("-")}}
    inner = (options_by_command(one, (*words, name)) for name, one in command.commands.items())
    return {name: options for found in inner for name, options in found.items()}


def test_the_rule_reference_is_current():
    assert text_of("docs/rules.md") == reference(), "python -m singletable.output.reference > docs/rules.md"


def test_the_api_reference_is_current():
    assert text_of("docs/api.md") == api_reference.reference(), "python -m tests.docs.api_reference > docs/api.md"


def test_the_command_page_lists_exactly_the_commands_and_their_options():
    own, shared, *_ = text_of("docs/cli.md").partition("## Every command\n\n")[2].split("\n\n")
    listed = {}
    for row in own.splitlines()[2:]:
        _, usages, _, options, _ = row.split("|")
        for name in re.findall(r"`([a-z][a-z -]*[a-z])", usages):
            listed[name] = set(re.findall(r"`(-[\w-]+)`", options))
    actual = options_by_command(typer.main.get_command(_group(commands, [])))
    assert listed == {name: options - SHARED for name, options in actual.items()}
    assert {name for name in SHARED if f"`{name}`" in shared} == SHARED & set().union(*actual.values()) == SHARED


def test_the_readme_links_to_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in text_of("README.md")] == []


def test_the_readmes_figures_are_measured_ones():
    figures = re.findall(r"\b\d+\.\d+\b", text_of("README.md").partition("## Limits and figures")[2])
    assert figures
    assert [figure for figure in figures if figure not in text_of("docs/performance.md")] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_within_the_project_leads_to_a_file_and_a_heading(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_every_page_that_the_source_names_has_that_heading():
    source = "".join(map(text_of, ROOT.glob("*singletable/**/*.py")))
    named = set(re.findall(r"(docs/[\w-]+\.md)(?:#([\w-]+))?", source))
    assert named
    assert [(page, anchor) for page, anchor in named if anchor not in {"", *anchors_of(page)}] == []


def test_everything_in_the_api_reference_has_a_docstring():
    assert [heading for _, _, found in api_reference.sections() for _, heading, text in found if not text] == []
