"""What the command does before it touches a table."""

import re
import shlex

import pytest

import vecberg


def commands(cli):
    listing = cli("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split("  ")[1].split() for line in listing.splitlines() if line[2] != " "]


def test_version_names_the_release_and_the_kernels(cli):
    assert cli("--version").stdout == f"vecberg {vecberg.__version__} ({vecberg.simd()})\n"


def test_every_command_has_help_with_examples_that_parse(cli):
    for words in [[], *commands(cli)]:
        text = cli(*words, "--help").stdout
        assert cli("help", *words).stdout == text
        examples = text.split("Examples:\n")[1].split("\n\n")[0].splitlines()
        assert examples
        for example in examples:
            cli(*shlex.split(example)[1:], "--help")


def test_a_group_alone_lists_its_commands(cli):
    assert "index status" in cli("index", status=2).stderr
    assert "index status" in cli("index", "--help").stdout
    assert "Commands:" in cli(status=2).stderr


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("serach a.b", 'did you mean "search"?'),
        ("index stauts a.b", 'did you mean "index status"?'),
        ("indx create a.b", 'did you mean "index"?'),
        ("status a.b", 'did you mean "index status"?'),
        ("scan a.b --limti 3", 'did you mean "--limit"?'),
        ("scan a.b --sel id", 'did you mean "--select"?'),
        ("--limit 3 scan a.b", "--limit goes after the command"),
        ("scan a.b -z", 'unknown option "-z"'),
        ("scan a.b --limit", "--limit needs a value"),
        ("scan a.b --limit 1 --limit 2", "--limit is given twice"),
        ("scan a.b --format xml", "--format takes table|csv|json|jsonl"),
        ("scan a.b --snapshot 0", "--snapshot takes a whole number"),
        ("scan a.b --memory-limit lots", "--memory-limit takes a size"),
        ("scan a.b c.d", 'unexpected "c.d"'),
        ("scan", "scan needs TABLE"),
        ("create a.b", "create needs --from"),
        ("create a.b --from f --type amount", "--type takes COLUMN=TYPE"),
        ("search a.b", "search needs --query"),
        ("search a.b --query 1,2 -k 0", "-k takes a whole number of at least 1"),
        ("search a.b --query 1,2 --recall 0", "--recall must be above 0"),
        ("search a.b --query 1,2 --exact=no", "--exact takes no value"),
        ("search a.b --query 1,,2", "value 2 of the query"),
        ("search a.b --query [1,2", "of the query is malformed"),
    ],
)
def test_wrong_usage_is_explained(cli, warehouse, typed, message):
    result = cli(*typed.split(), status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert not warehouse.exists()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("scan shop.itmes", "shop.items"),
        ("drop shop.item", "shop.items"),
        ("join shop.items shp.items", "shop.items"),
        ("scan shop.items --select tilte", '"title"'),
        ("scan shop.items --where tit='a'", '"title"'),
        ("search shop.items --like id=1 --column embb", '"emb"'),
        ("index create shop.items embb", '"emb"'),
        ("update shop.items --all --set titel='a'", '"title"'),
        ("alter shop.items --partition day(st)", '"ts"'),
    ],
)
def test_a_slip_in_a_name_gets_a_suggestion(cli, items, typed, meant):
    assert f"did you mean {meant}?" in cli(*typed.split(), status=1).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("in", "ingest index"),
        ("index ", "create status check drop"),
        ("help --format csv sea", "search"),
        ("scan --l", "--limit"),
        ("scan --limit 3 --l", ""),
        ("scan ", "shop.items"),
        ("scan --warehouse elsewhere ", ""),
        ("join shop.items s", "shop.items"),
        ("index create shop.items e", "emb"),
        ("scan shop.items --select id,t", "id,title id,ts"),
        ("scan shop.items --format j", "json jsonl"),
        ("scan shop.items --format=c", "--format=csv"),
        ("scan shop.items --ref ", "main"),
        ("scan shop.items -n ", ""),
        ("token add a --rights read,w", "read,write"),
        ("schema migrate s", "status switch"),
    ],
)
def test_completion_offers_what_may_come_next(cli, items, typed, offered):
    kind, *lines = cli("completion", "bash", "--", *typed.split(" ")).stdout.splitlines()
    assert kind.startswith("words")
    assert [line.split("\t")[0] for line in lines] == offered.split()


@pytest.mark.parametrize(
    ("typed", "settled"),
    [
        ("append a.b one.csv t", ""),
        ("search a.b -q ", ""),
        ("--warehouse=la", "--warehouse="),
        ("append a.b --vectors emb=e", "emb="),
    ],
)
def test_completion_leaves_files_to_the_shell(cli, typed, settled):
    assert cli("completion", "bash", "--", *typed.split(" ")).stdout == f"files\t{settled}\n"


def test_completion_leaves_out_names_with_control_characters(cli, items):
    cli("alter", "shop.items", "--add", "tint\n\x1b[2J=int")
    offered = cli("completion", "bash", "--", "scan", "shop.items", "--select", "ti").stdout
    assert offered == "words\t\ntitle\n"


def test_completion_and_the_man_page_know_every_command_and_option(cli):
    page = cli("manual").stdout.replace("\\-", "-")
    for words in commands(cli):
        listed = set(re.findall(r"^  (?:-\w, )?(-[\w-]+)", cli(*words, "--help").stdout, re.M))
        offered = cli("completion", "bash", "--", *words, "-").stdout
        assert set(re.findall(r"^-[\w-]+", offered, re.M)) == listed
        section = page.split(f".SS vecberg {' '.join(words)} ")[1].split(".SS")[0]
        described = page.split(".SH COMMANDS")[0] + section
        assert set(re.findall(r"^\\fB(?:-\w, )?(-[\w-]+)", described, re.M)) == listed


def test_messages_carry_no_control_sequences(cli):
    assert "\x1b" not in cli("\x1b[2J", status=2).stderr
