"""Skipping the tests that `make test-fast` leaves out, or that this install cannot run."""

import os
import shutil

import pytest


def skip_if_fast(reason):
    if "SPANREF_TEST_FAST" in os.environ:
        pytest.skip(reason, allow_module_level=True)


def needs_program(*names):
    """The path of the first that is installed."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not (found or os.environ.get("SPANREF_REQUIRE_PROGRAMS")):
        pytest.skip(f"{names[0]} is not on PATH")
    return found


def needs_model():
    """At the top of a file, this also spares the seconds that importing torch takes."""
    skip_if_fast("it needs a model")
    pytest.importorskip("trl")
