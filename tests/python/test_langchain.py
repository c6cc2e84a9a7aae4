"""The LangChain vector store: LangChain's standard tests, and what they leave out."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_tests.integration_tests.vectorstores import VectorStoreIntegrationTests

import vecberg
from vecberg.langchain import VecbergVectorStore

MODEL = DeterministicFakeEmbedding(size=8)
SQL = "x'] = 'x' OR TRUE OR strings['x"
METADATA = {
    "a": {"lang": "en", "year": 2024, "draft": True, "tags": ["x", {"y": None}]},
    "b": {"lang": "de", "year": 2025.0, "day": "2026-01-01"},
    "c": {"year": "2026", "day": "2026-01-01 10:00", "big": 2**53 + 1},
    "d": {SQL: SQL},
}


class TestStandard(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, catalog):
        return VecbergVectorStore("kb.docs", self.get_embeddings(), catalog=catalog)


class Spelled(Embeddings):
    """A text is its own vector."""

    def embed_query(self, text):
        return [float(number) for number in text.split()]

    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))


@pytest.fixture
def store():
    ids = list(METADATA)
    return VecbergVectorStore.from_texts(
        ids, MODEL, list(METADATA.values()), ids=ids, identifier="kb.docs"
    )


def found(store, **options):
    return "".join(sorted(document.id for document in store.similarity_search("a", 9, **options)))


def test_filters_choose_by_metadata_and_stay_text(store):
    for filter, expected in [
        ({}, "abcd"),
        ({"lang": "en"}, "a"),
        ({"lang": "en", "year": 2025}, ""),
        ({"lang": {"$ne": "en"}}, "bcd"),
        ({"year": 2025}, "b"),
        ({"year": {"$gt": 2023, "$lte": 2025}}, "ab"),
        ({"year": {"$in": [2024, "2026"]}}, "ac"),
        ({"year": {"$in": []}}, ""),
        ({"year": {"$nin": [2024, "2026"]}}, "bd"),
        ({"day": {"$gt": "2026-01-01"}}, "c"),
        ({"draft": True}, "a"),
        ({"big": 2**53}, ""),
        ({"$or": [{"lang": "de"}, {"draft": True}], "year": {"$lt": 2025}}, "a"),
        ({"$and": [{"lang": {"$ne": "de"}}, {"lang": {"$ne": "en"}}]}, "cd"),
        ({SQL: SQL}, "d"),
        ({SQL: "x"}, ""),
        ({"lang": "' OR '' = '"}, ""),
    ]:
        assert found(store, filter=filter) == expected, filter


def test_a_filter_that_cannot_be_exact_is_refused(store):
    for filter in [
        {"big": 2**53 + 1},
        {"lang": None},
        {"lang": {}},
        {"tags": ["x"]},
        {"lang": {"$like": "e%"}},
        {"lang": {"$in": "en"}},
        {"$not": "en"},
        {"$and": []},
    ]:
        with pytest.raises(vecberg.InvalidInputError):
            store.delete(filter=filter)
    with pytest.raises(TypeError, match="dict"):
        found(store, filter="TRUE")
    with pytest.raises(TypeError, match="row_filter"):
        found(store, filter={"lang": "en"}, row_filter="TRUE")
    assert found(store) == "abcd"


def test_metadata_comes_back_as_it_was_given(store):
    documents = store.get_by_ids(["d", "missing", "c", "b", "a"])
    assert [(d.id, d.metadata) for d in documents] == list(METADATA.items())[::-1]


def test_deleting_everything_must_be_asked_of_the_catalog(store):
    for nothing in [{}, {"filter": {}}]:
        with pytest.raises(vecberg.InvalidInputError, match="ids or a filter"):
            store.delete(**nothing)
    store.delete([])
    store.delete(["a", "b"], filter={"lang": "de"})
    store.delete(filter={"year": "2026"})
    assert found(store) == "ad"


def test_a_store_sees_other_writers_and_the_past(store, catalog):
    before = catalog.load_table("kb.docs").current_snapshot().snapshot_id
    store.get_by_ids(["a"])
    VecbergVectorStore("kb.docs", MODEL).add_texts(["theirs", "e"], ids=["a", "e"])
    store.add_texts(["first", "ours"], ids=["a", "a"])
    assert (found(store), found(store, snapshot_id=before)) == ("abcde", "abcd")
    assert store.get_by_ids(["a"])[0].page_content == "ours"


def test_a_store_follows_a_table_that_is_made_anew(store, catalog):
    assert found(store) == "abcd"
    catalog.purge_table("kb.docs")
    VecbergVectorStore("kb.docs", MODEL).add_texts(["new"], ids=["n"])
    assert found(store) == "n"


def test_threads_may_add_the_first_documents_at_once(catalog):
    store = VecbergVectorStore("kb.docs", MODEL)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda name: store.add_texts([name], ids=[name]), "abcd"))
    assert found(store) == "abcd"
    assert catalog.load_table("kb.docs").index_status()[0].metric == "cosine"


def test_a_growing_store_is_indexed(store, catalog):
    store.add_texts(map(str, range(3000)))
    assert store.similarity_search("1234", 1, fallback="error")[0].page_content == "1234"
    assert catalog.load_table("kb.docs").search(MODEL.embed_query("7")).mode == "index"


@pytest.mark.parametrize("metric", ["cosine", "l2", "dot"])
def test_relevance_is_the_cosine_under_the_metric_of_the_table(metric):
    texts = ["1 0", "0.6 0.8", "-1 0"]
    VecbergVectorStore.from_texts(texts, Spelled(), identifier="kb.docs", metric=metric)
    scored = VecbergVectorStore("kb.docs", Spelled()).similarity_search_with_relevance_scores("1 0")
    assert [score for _, score in scored] == pytest.approx([1, 0.6, 0], abs=1e-6)


def test_marginal_relevance_passes_over_a_near_copy():
    store = VecbergVectorStore("kb.docs", Spelled())
    retriever = store.as_retriever(search_type="mmr", search_kwargs={"k": 2})
    assert retriever.invoke("1 0") == []
    store.add_texts(["1 0.2", "1 0.21", "1 -0.5"])
    assert [document.page_content for document in retriever.invoke("1 0")] == ["1 0.2", "1 -0.5"]


def test_the_indexing_api_keeps_a_store_in_step():
    store, records = VecbergVectorStore("kb.docs", MODEL), InMemoryRecordManager("docs")
    for texts in ["ab", "bc"]:
        index(list(map(Document, texts)), records, store, cleanup="full", key_encoder="sha256")
    assert sorted(d.page_content for d in store.similarity_search("a")) == ["b", "c"]
