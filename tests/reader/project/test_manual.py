# SPDX-License-Identifier: GPL-2.0
"""The manual's commands run and print what it shows, and its links and paths lead somewhere."""

import re
import shlex

import pytest

from running import FIXTURES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

# The names that the manual uses for a capture of the user's own.
STAND_INS = {"trace.dat": "both-v4.dat", "client.dat": "join/rdma-6.12.dat",
             "server.dat": "join/rdma-6.12-server.dat", "perf.data": "perf/plain.data",
             "trace.txt.gz": "text/tracefs.txt.gz", "mail.eml": "text/tracefs.txt.gz"}

READER = r"(?:build/)?trace-reader"
SHOWN = re.compile(rf"^\$ {READER} (.*)\n((?:(?!```|\$ ).*\n)+)", re.MULTILINE)
IN_BLOCK = re.compile(rf"(?:^|\$ |# |\| )(?:sudo )?{READER} (.*)", re.MULTILINE)
IN_PROSE = re.compile(rf"`(?:sudo )?{READER} ([^`]*)`")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands_of(page):
    """The reader's arguments in each example, up to a pipe or a redirection."""
    parts = page.read_text().replace("\\\n", " ").split("```")
    lines = [line for block in parts[1::2] for line in IN_BLOCK.findall(block)]
    lines += [line.replace("\n", " ") for prose in parts[::2] for line in IN_PROSE.findall(prose)]
    for line in lines:
        # "a\|b" in a table is a choice, and what is in brackets or capitals is left to the user.
        choices = re.search(r"\w+(?:\\\|\w+)+", line)
        for choice in choices[0].split("\\|") if choices else [None]:
            text = line.replace(choices[0], choice) if choices else line
            if not re.search(r"\b(FILE|XID|PID|GLOB|DURATION|SIZE)\b(?!\.\.\.\])", text):
                yield shlex.split(re.split(r" [|>&]", re.sub(r"\[.*?\]", "", text))[0],
                                  comments=True)


@pytest.fixture
def folder(tmp_path):
    """Has every capture under each name that the manual gives it."""
    links = {"tests": ROOT / "tests", **{path.name: path for path in FIXTURES.iterdir()},
             **{name: FIXTURES / target for name, target in STAND_INS.items()}}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    return tmp_path


def reads_a_file(arguments, folder):
    return "record" not in arguments and any(
        (folder / word).is_file() and before not in ("-o", "--output")
        for before, word in zip(["", *arguments], arguments))


def test_there_are_examples():
    assert len(SHOWN.findall(PAGES[0].read_text())) >= 2
    assert len(list(commands_of(PAGES[0]))) >= 10


def shown_outputs():
    """Each example that shows its output, but those that would trace this machine."""
    for page in PAGES:
        for line, shown in SHOWN.findall(page.read_text()):
            arguments = shlex.split(line, comments=True)
            if re.search(r"\.(dat|data|txt|gz|eml)\b", line) and "record" not in arguments:
                yield pytest.param(arguments, shown, id=f"{page.name}: {line}")


@pytest.mark.parametrize("arguments, shown", shown_outputs())
def test_the_output_is_as_shown(reader, folder, arguments, shown):
    """A line of dots stands for any lines."""
    printed = reader.run(*arguments, cwd=folder).stdout.rstrip()
    pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.$", shown.rstrip())))
    assert re.fullmatch(pattern, printed, re.DOTALL), printed


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands_of(page))],
                         ids=lambda page: page.name)
def test_the_commands_run(reader, folder, page):
    """Of those that would trace this machine, only the options are checked."""
    for arguments in commands_of(page):
        reader.run(*([] if reads_a_file(arguments, folder) else ["--check-options"]), *arguments,
                   cwd=folder)


def anchors_of(page):
    prose = "".join(page.read_text().split("```")[::2])
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-").lower()
            for title in re.findall(r"^#+ (.*)", prose, re.MULTILINE)}


@each_page
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"
    assert page.name == "README.md" or str(page.relative_to(ROOT)) in PAGES[0].read_text()


@each_page
def test_paths(page):
    folders = "user|kmod|include|scripts|tests|packaging"
    paths = re.findall(rf"`((?:{folders})/[\w./-]*)[` ]", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("arguments", ["", "-f json", "-f csv", "-f html", "-f perfetto",
                                       "stats --by comm,file", "explain -v"])
def test_what_the_output_does_not_reveal(reader, arguments):
    """The capture has a LOOKUP of the file "missing", and the addresses of buffers."""
    path = FIXTURES / "both-v4.dat"
    secrets = [rb"\bmissing\b(?!\":\[)", rb"0xffff[0-9a-f]{12}"]
    events = reader.json("events", path).raw
    printed = reader.run(*arguments.split(), path).raw
    for secret in secrets:
        assert re.search(secret, events) and not re.search(secret, printed)
