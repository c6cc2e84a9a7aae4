"""Loads a Polars frame, deletes its near-duplicates, and labels new rows by their neighbours."""

import tempfile

import numpy as np
import polars as pl

import vecberg

TOPICS = np.array(["billing", "delivery", "returns"])


def tickets(count: int, seed: int) -> pl.DataFrame:
    """Made-up embeddings, which lie around the centre of their topic."""
    topics = np.arange(count) % len(TOPICS)
    noise = np.random.default_rng(seed).normal(0, 0.1, (count, 32))
    return pl.DataFrame({"topic": TOPICS[topics], "emb": np.eye(32)[topics] + noise})


def main(warehouse: str) -> None:
    known = tickets(3000, seed=0)
    known = pl.concat([known, known.head(25)]).with_row_index("id")

    catalog = vecberg.load_catalog(warehouse=warehouse)
    table = catalog.create_table("support.tickets", rows=known, vectors="emb", key="id")
    table.create_index(metric="cosine")

    pairs = table.join(max_distance=0.001, selected_fields="id").to_polars()
    copies = pairs.select(id=pl.max_horizontal("left_id", "right_id"))["id"]
    deleted = table.delete("id IN :copies", params={"copies": copies})
    print(f"Deleted {deleted.deleted_rows} copies")

    # One search for all new rows; `_query` is the number of the row that asked.
    new = tickets(300, seed=1)
    votes = table.search(new["emb"].to_numpy(), k=5, selected_fields="topic").to_polars()
    guesses = votes.group_by("_query").agg(pl.col("topic").mode().first()).sort("_query")
    print(f"Labelled {(guesses['topic'] == new['topic']).sum()} of {len(new)} tickets correctly")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
