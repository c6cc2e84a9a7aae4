"""README.md and docs/ work as they are written."""

import re
from pathlib import Path

import manual
import pytest
from manual import PAGES, ROOT

TEXTS = {page: (ROOT / page).read_text() for page in [*PAGES, "CONTRIBUTING.md", "CHANGELOG.md"]}


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in TEXTS[page]])
def test_the_blocks_of_a_page_run_in_order(page, cli):
    assert TEXTS[page].count("```") == 2 * len(list(manual.blocks(page))), "a fence is malformed"
    manual.run(page, cli)


def test_blocks_that_need_a_service_are_run_with_it():
    tests = "".join(path.read_text() for path in ROOT.glob("tests/services/test_*.py"))
    provided = [set(re.findall(r"\w+", found)) for found in re.findall(r"services=\[.*?\]", tests)]
    for block in (block for page in PAGES for block in manual.blocks(page) if block.needs):
        assert any(block.needs <= services for services in provided), f"nothing runs {block}"


@pytest.mark.parametrize(
    ("fenced", "complaint"),
    [
        ("```\nls\n```", "nothing runs"),
        ("```ruby\nputs 1\n```", "nothing runs"),
        ("```text\nvecberg tables\n```", "is a command"),
        ("```sh skip\nls\n```", "may say only"),
        ("```sh by=LICENSE\nvecberg tables\n```", "does not run"),
        ("```sh\nvecberg scan no.table\nls\n```", "there is no table"),
        ("```sh\necho localhost:8081\n```", "no server"),
        ("```sh\necho one\n```\n```text output\ntwo\n```", "one"),
    ],
)
def test_a_block_that_is_not_run_or_is_wrong_fails(fenced, complaint, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(manual.manual_shop, "open_shop", dict)
    Path("page.md").write_text(fenced)
    with pytest.raises(AssertionError, match=complaint):
        manual.run(tmp_path / "page.md", cli)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    for page, text in TEXTS.items():
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
            path = (ROOT / page).parent / (target or Path(page).name)
            assert path.exists(), f"{page} links to {target}"
            assert not anchor or anchor in anchors(path), f"{page} links to {target}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({page})" not in TEXTS["README.md"]] == []


def test_every_option_that_the_text_names_is_one_of_the_command(cli):
    listing = cli("--help").stdout
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", listing, re.MULTILINE)
    helps = listing + "".join(cli(*command.split(), "--help").stdout for command in commands)
    options = set(re.findall(r"--[a-z-]+", helps))
    for page in PAGES:
        for named in re.findall(r"`((?:vecberg |--)[^`]*)`", manual.FENCED.sub("", TEXTS[page])):
            assert set(re.findall(r"--[a-z-]+", named)) <= options, f"{page} names `{named}`"
