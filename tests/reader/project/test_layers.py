# SPDX-License-Identifier: GPL-2.0
"""The folders are the stages of the data, which flows one way. See architecture.md."""

import re

import pytest

from running import ROOT

# A folder may use those before it. Only cli knows them all.
LAYERS = ["util", "source", "decode", "model", "timeline", "analysis", "output", "engine",
          "record", "cli"]


def sources(folder, pattern="**/*.[ch]"):
    paths = sorted((ROOT / folder).glob(pattern))
    assert paths
    return paths


def includes(paths):
    """(file, header) for each #include of a header of this project, from the top of the tree."""
    for path in paths:
        for name in re.findall(r'^#\s*include\s*["<]([^">]+)', path.read_text(), re.M):
            for base in path.parent, ROOT / "user", ROOT / "kmod", ROOT / "include", ROOT:
                if (base / name).is_file():
                    header = (base / name).resolve().relative_to(ROOT.resolve())
                    yield str(path.relative_to(ROOT)), str(header)
                    break


def check_includes(paths, allowed):
    found = list(includes(paths))
    assert found
    assert [pair for pair in found if not re.match("|".join(allowed), pair[1])] == []


def test_every_file_is_in_a_layer():
    assert sorted(path.name for path in (ROOT / "user").iterdir()) == sorted(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_no_include_runs_against_the_flow(layer):
    earlier = [f"user/{name}/" for name in LAYERS[:LAYERS.index(layer) + 1]]
    check_includes(sources(f"user/{layer}"), [*earlier, "include/", "kmod/shared/"])


@pytest.mark.parametrize("paths, own", [
    *((f"{folder}*.[ch]", r"kmod/(app/|wait/)?[^/]+$") for folder in ("", "app/", "wait/")),
    ("bpf/*.[ch]", "kmod/bpf/"), ("shared/*.[ch]", "kmod/shared/"),
], ids=["module", "app", "wait", "bpf", "shared"])
def test_kernel_code_uses_only_its_own_folder_and_the_shared_rules(paths, own):
    check_includes(sources("kmod", paths), [own, "include/", "kmod/shared/"])


def test_only_the_engine_reads_a_source():
    readers = [str(path.relative_to(ROOT)) for path in sources("user")
               if "source_next(" in path.read_text() and "source" not in path.parts[-3:-1]]
    assert readers == ["user/engine/engine.c"]
