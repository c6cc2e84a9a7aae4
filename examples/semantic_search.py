"""Finds a function of Python's standard library by what it does.

    pip install huggingface_hub onnxruntime 'tokenizers>=1'
    python semantic_search.py 'delete a folder and all that is in it'

The first run downloads the model (90 MB), and embeds the docstrings into a table in ./warehouse.
"""

import argparse
import importlib
import inspect
from collections.abc import Iterator

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import vecberg

TABLE = "python.functions"
MODULES = """base64 bisect calendar difflib fnmatch functools glob gzip heapq inspect json logging
    math mimetypes operator os os.path random re secrets shlex shutil statistics subprocess tempfile
    textwrap time unicodedata urllib.parse uuid zlib"""


class Model:
    """The sentence-transformers model all-MiniLM-L6-v2, as ONNX, which needs no PyTorch."""

    REPOSITORY = "Xenova/all-MiniLM-L6-v2"

    def __init__(self) -> None:
        tokenizer = Tokenizer.from_file(hf_hub_download(self.REPOSITORY, "tokenizer.json"))
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one short text is too little to share
        path = hf_hub_download(self.REPOSITORY, "onnx/model.onnx")
        self._network = onnxruntime.InferenceSession(path, options)

    def embed(self, text: str) -> np.ndarray:
        """The mean of the vectors of the text's tokens."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return np.asarray(self._network.run(None, inputs)[0][0].mean(axis=0))


def functions() -> Iterator[dict[str, str]]:
    """Each public function, with the first paragraph of its docstring."""
    for module_name in MODULES.split():
        module = importlib.import_module(module_name)
        for name in getattr(module, "__all__", dir(module)):
            function = getattr(module, name)
            if inspect.isroutine(function) and function.__doc__ and not name.startswith("_"):
                summary = " ".join(function.__doc__.strip().split("\n\n")[0].split())
                yield {"name": f"{module_name}.{name}", "module": module_name, "summary": summary}


def open_table(model: Model) -> vecberg.Table:
    catalog = vecberg.load_catalog()
    if catalog.table_exists(TABLE):
        return catalog.load_table(TABLE)
    rows = [row | {"emb": model.embed(f"{row['name']}: {row['summary']}")} for row in functions()]
    table = catalog.create_table(TABLE, rows=rows, vectors="emb", key="name")
    table.create_index(metric="cosine")
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description="Find a function by what it does.")
    parser.add_argument("question")
    parser.add_argument("--module", help="search only this module")
    arguments = parser.parse_args()

    model = Model()
    hits = open_table(model).search(
        model.embed(arguments.question),
        k=3,
        row_filter=":module IS NULL OR module = :module",
        params={"module": arguments.module},
    )
    for hit in hits:
        print(f"{hit['_distance']:.2f}  {hit['name']:<22}{hit['summary'][:70]}")


if __name__ == "__main__":
    main()
