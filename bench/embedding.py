"""Sentence embeddings for the text sets: mean-pooled and normalised, as their models expect."""

import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

BATCH_TOKENS = 512

Model = Callable[[np.ndarray], np.ndarray]  # from rows of token ids to a vector for each token


def embed(texts: list[str], repository: str, load: Callable[[str], Model]) -> np.ndarray:
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.padding = None
    encoder, model = tokenizer.compile(), load(repository)

    # Texts of one length share a batch, so no time goes into padding.
    tokens = [encoder.encode(text).ids for text in texts]
    lengths = np.array([len(ids) for ids in tokens])
    pooled = []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        for batch in np.array_split(rows, math.ceil(len(rows) * length / BATCH_TOKENS)):
            pooled.append(model(np.array([tokens[row] for row in batch], np.int64)).mean(axis=1))
        print(f"Embedded {(lengths <= length).mean():.0%}", end="\r", file=sys.stderr)
    vectors = np.vstack(pooled)[np.argsort(np.argsort(lengths, kind="stable"))]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def onnx(repository: str) -> Model:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(hf_hub_download(repository, "onnx/model.onnx"), options)

    def run(ids: np.ndarray) -> np.ndarray:
        masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, {"input_ids": ids, **masks})[0]

    return run


class Bert:
    """BERT from its weights alone, which spares the benchmarks gigabytes of PyTorch."""

    def __init__(self, repository: str) -> None:
        self.config = json.loads(Path(hf_hub_download(repository, "config.json")).read_text())
        self.weights = load_file(hf_hub_download(repository, "model.safetensors"))

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        words, positions, types = (
            self.weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        state = self.norm("embeddings", words[ids] + positions[: ids.shape[1]] + types[0])
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self.attend(f"{layer}.attention.self", state)
            state = self.add(f"{layer}.attention.output", attended, state)
            widened = _gelu(self.linear(f"{layer}.intermediate.dense", state))
            state = self.add(f"{layer}.output", widened, state)
        return state

    def attend(self, name: str, state: np.ndarray) -> np.ndarray:
        by_head = (*state.shape[:2], self.config["num_attention_heads"], -1)
        query, key, value = (
            self.linear(f"{name}.{part}", state).reshape(by_head).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / math.sqrt(query.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        shares /= shares.sum(axis=-1, keepdims=True)
        return (shares @ value).swapaxes(1, 2).reshape(state.shape)

    def add(self, name: str, update: np.ndarray, state: np.ndarray) -> np.ndarray:
        return self.norm(name, self.linear(f"{name}.dense", update) + state)

    def linear(self, name: str, state: np.ndarray) -> np.ndarray:
        product = state.reshape(-1, state.shape[-1]) @ self.weights[f"{name}.weight"].T
        product += self.weights[f"{name}.bias"]
        return product.reshape(*state.shape[:-1], -1)

    def norm(self, name: str, state: np.ndarray) -> np.ndarray:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        centred = state - state.mean(axis=-1, keepdims=True)
        variance = np.square(centred).mean(axis=-1, keepdims=True)
        return centred / np.sqrt(variance + self.config["layer_norm_eps"]) * scale + shift


def _gelu(x: np.ndarray) -> np.ndarray:
    """By its usual approximation, since NumPy has no error function."""
    return (np.tanh((x * x * 0.044715 + 1) * x * math.sqrt(2 / math.pi)) + 1) * x * 0.5
