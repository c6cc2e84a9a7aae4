"""The console, in Debian's Chromium."""

import json
import shutil

import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright
from python.serving import wait_for
from python.support import item_rows, vectors

MARKUP = '<img src="data:," onerror="document.title = 1"><b>bold</b>'
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        assert chromium, "chromium is not on the PATH"
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[only_loopback])


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda fault: faults.append(fault))
    yield page
    page.close()
    assert not faults


def test_a_table_shows_its_history_plots_and_neighbours(items, serve, page):
    items.create_index()
    odd = item_rows(500, 1).set_column(0, "id", pa.array([2**62 + 1]))
    items.append(odd.set_column(1, "title", pa.array([MARKUP])))
    server = serve("--upkeep-interval", 0.2, "--recall-sample", 1)
    server("POST", "/v1/tables/shop.items/search", {"query": vectors(30, seed=1).tolist()})
    wait_for(lambda: server("GET", "/v1/tables/shop.items/recall"))

    page.goto(f"{server.url}/ui")
    page.get_by_role("link", name="shop.items").click()
    snapshots = page.get_by_role("region", name="Snapshots").locator("tbody tr")
    expect(snapshots).to_contain_text(["100% of emb", "100% of emb", "append"])
    expect(page.get_by_role("img", name="Recall").locator("circle")).not_to_have_count(0)
    expect(page.get_by_role("region", name="Search latency")).to_contain_text("p95")

    search = page.get_by_role("region", name="Rows like this one")
    search.get_by_label("Row").fill("id > 500")
    search.get_by_label("Filter").fill("id >= 498")
    search.get_by_role("button").click()
    expect(search.locator("tbody tr")).to_have_count(3)
    assert search.locator("td").all_inner_texts()[:2] == [str(2**62 + 1), MARKUP]
    assert (page.locator("main img, main b").count(), page.title()) == (0, "Vecberg")

    search.get_by_label("Filter").fill("titel = 1")
    search.get_by_role("button").click()
    expect(search.get_by_role("alert")).to_contain_text("title")


def test_a_subject_shows_its_differences_after_signing_in(cli, serve, page):
    secret = cli("token", "add", "team", "--subject", "*", "--rights", "read,write").stdout.strip()
    server = serve("--tokens", "tokens.json")
    fields = [{"name": "id", "type": "long"}, {"name": "note", "type": "string", "default": MARKUP}]
    for count in (1, 2):
        schema = json.dumps({"type": "record", "name": "Item", "fields": fields[:count]})
        headers = {"Authorization": f"Bearer {secret}"}
        server("POST", "/subjects/items-value/versions", {"schema": schema}, headers=headers)

    page.goto(f"{server.url}/ui")
    expect(page.get_by_role("alert").first).to_contain_text("token")
    page.get_by_label("Token").fill(secret)
    page.get_by_role("button", name="Use").click()
    page.get_by_role("link", name="items-value").click()
    expect(page.locator(".added")).to_contain_text(['"note"', "<b>bold</b>"])
    expect(page.locator(".removed")).to_have_count(0)
    expect(page.get_by_role("region", name="Gate's report")).to_contain_text("with version 1")
    assert page.locator("main img, main b").count() == 0
