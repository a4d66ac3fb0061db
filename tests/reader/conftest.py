# SPDX-License-Identifier: GPL-2.0
"""Fixtures for the tests that run trace-reader on files, without privilege."""

import itertools

import pytest

from running import Reader


@pytest.fixture(scope="session")
def reader():
    return Reader()


@pytest.fixture
def save(tmp_path):
    """save(trace, **container) writes a synthetic trace, or bytes, and returns the path."""
    numbers = itertools.count()

    def write(trace, **container):
        path = tmp_path / f"trace{next(numbers)}.dat"
        path.write_bytes(trace if isinstance(trace, bytes) else trace.to_bytes(**container))
        return path

    return write
