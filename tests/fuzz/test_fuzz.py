# SPDX-License-Identifier: GPL-2.0
"""A short, seeded run of each fuzz target. scripts/fuzz makes the long ones."""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in HERE.glob("fuzz_*.c"))
RUNS = 2000


@pytest.mark.xdist_group("fuzz")
@pytest.mark.parametrize("target", TARGETS)
def test_fuzz_briefly(target):
    process = subprocess.run([HERE.parents[1] / "scripts/fuzz", "--runs", str(RUNS), target],
                             capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stderr[-6000:]

    # A target that turned its inputs away would pass as well.
    runs, edges = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", process.stderr).groups()
    assert int(runs) >= RUNS and int(edges) > 100
