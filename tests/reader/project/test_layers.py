# SPDX-License-Identifier: GPL-2.0
"""The reader's folders are the stages of its data, which flows one way."""

import re

import pytest

from running import ROOT

USER = ROOT / "user"

# A folder may use those before it. Only cli knows them all.
LAYERS = ["util", "source", "decode", "model", "timeline", "analysis", "output", "cli"]


def test_every_file_is_in_a_layer():
    assert sorted(path.name for path in USER.iterdir()) == sorted(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_no_include_runs_against_the_flow(layer):
    later = [*LAYERS[LAYERS.index(layer) + 1:], ".."]
    includes = [(path.name, folder) for path in (USER / layer).rglob("*.[ch]")
                for folder in re.findall(r'^#\s*include\s*["<]([^/">]+)/', path.read_text(), re.M)]
    assert includes
    assert [(name, folder) for name, folder in includes if folder in later] == []
