# SPDX-License-Identifier: GPL-2.0
"""Runs each C unit test in this folder. "make unit" builds them."""

import re
import subprocess
from pathlib import Path

import pytest

from running import ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in Path(__file__).parent.glob("*.c")))
def test_unit(name):
    program = ROOT / "build" / "unit" / name
    assert program.exists(), f"{program} is missing; run: make unit"
    result = subprocess.run([program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True, timeout=120)
    assert result.returncode == 0, result.stdout
    assert re.search(r"PASSED +\] [1-9]\d* test", result.stdout), result.stdout
