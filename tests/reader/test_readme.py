# SPDX-License-Identifier: GPL-2.0
"""The README shows what the reader really prints, and the docs' links lead somewhere."""

import re
import shlex

import pytest

from running import ROOT

EXAMPLES = re.findall(r"^\$ build/trace-reader (.*)\n((?:(?!```).*\n)*)",
                      (ROOT / "README.md").read_text(), re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_there_are_examples():
    assert EXAMPLES


@pytest.mark.parametrize("arguments, output", EXAMPLES, ids=[args for args, _ in EXAMPLES])
def test_example(reader, arguments, output):
    assert reader.run(*shlex.split(arguments), cwd=ROOT).stdout.rstrip() == output.rstrip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()
