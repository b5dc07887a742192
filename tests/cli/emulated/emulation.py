"""For the tests that need cuimg-emulated, whose GPU and system can be made to fail."""

import os

import pytest

needs_emulator = pytest.mark.skipif(
    not os.environ.get("CUIMG", "").endswith("cuimg-emulated"),
    reason="CUIMG does not name cuimg-emulated",
)


def environment(**settings):
    return {**os.environ, **settings}
