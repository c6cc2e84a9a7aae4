"""Loads a DuckDB query into a table, and ranks what a search finds by sales that DuckDB holds."""

import tempfile

import duckdb

import vecberg


def main(warehouse: str) -> None:
    database = duckdb.connect()
    database.sql("CREATE TABLE sales AS SELECT i * i % 1000 AS id FROM range(20000) AS t(i)")
    products = database.sql("""
        SELECT i AS id, 'product ' || i AS title, [cos(i / 160), sin(i / 160)] AS emb
        FROM range(1000) AS t(i)
    """)

    catalog = vecberg.load_catalog(warehouse=warehouse)
    items = catalog.create_table("shop.items", rows=products, vectors="emb", key="id")
    items.create_index(metric="cosine")

    # Vecberg chooses the candidates, and DuckDB reads them as Arrow, without a copy.
    database.register("similar_items", items.search(like="id = 500", k=41))
    best_sellers = database.sql("""
        SELECT title, count(*) AS sold
        FROM similar_items JOIN sales USING (id)
        GROUP BY title ORDER BY sold DESC, title LIMIT 3
    """)
    for title, sold in best_sellers.fetchall():
        print(f"{title} is similar, and sold {sold} times")

    # Two snapshots of one table, compared in SQL.
    database.register("earlier", items.scan(selected_fields="id"))
    items.delete("id >= 990")
    database.register("later", items.scan(selected_fields="id"))
    gone = database.sql("FROM earlier EXCEPT FROM later").fetchall()
    print(f"{len(gone)} products are gone")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
