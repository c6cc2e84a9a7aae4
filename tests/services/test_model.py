"""The parts of the manual that download a model from Hugging Face."""

import os
from pathlib import Path

import manual
import pytest

MODEL_CACHE = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))


@pytest.mark.parametrize("page", manual.pages_needing("model"))
def test_the_manual(page, cli, monkeypatch):
    monkeypatch.setenv("HF_HOME", MODEL_CACHE)
    manual.run(page, cli, services=["model"])
