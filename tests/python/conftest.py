import os
from pathlib import Path

import pytest

from helpers import REFERENCE, Program


@pytest.fixture
def miniapp(tmp_path):
    return Program(Path(os.environ.get("MINIAPP", Path(__file__).parents[2] / "miniapp")), tmp_path)


@pytest.fixture
def reference():
    if not REFERENCE.is_dir():
        pytest.skip(f"the parents' answers are not in {REFERENCE}; set MINIAPP_REFERENCE")
    return REFERENCE
