import json
import os
import shutil
import string
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import numpy as np
import onnx
import pytest
import tokenizers

from search.embedding import Embedder, EmbeddingUnavailable, embedder, prepare, store
from search.embedding.manifest import STREAMLINED, Manifest
from search.embedding.once import once
from search.embedding.runtime import Exported
from search.embedding.tokenizer import PieceTokenizer

TEXTS = ["I cannot eat peanuts", "快递请放在前台", "", "a long complaint " * 400]


def test_a_question_is_nearest_to_its_answer_across_languages():
    passages = embedder().passages(["我对花生过敏", "我住在杭州", "发票抬头写公司"])
    queries = embedder().queries(["Where does she live?", "What is she allergic to?"])

    assert (queries @ passages.T).argmax(axis=1).tolist() == [1, 0]


def test_any_text_gives_a_float32_row_of_unit_length():
    rows = embedder().passages(TEXTS)

    assert (rows.shape, rows.dtype) == ((len(TEXTS), embedder().dimension), np.float32)
    assert np.allclose(np.linalg.norm(rows, axis=1), 1)
    assert embedder().passages([]).shape == (0, embedder().dimension)


def test_a_vector_does_not_depend_on_the_rest_of_its_batch(settings):
    settings.MODEL_THREADS = 3
    together = Embedder(settings.EMBEDDING_MODEL).passages(TEXTS)

    assert np.array_equal(together, [embedder().passages([text])[0] for text in TEXTS])


def test_an_older_export_is_streamlined_and_gives_the_same_vectors(settings, tmp_path):
    prepared = store.prepared("embedder", settings.EMBEDDING_MODEL)
    settings.MODEL_DIR = tmp_path
    older = store.folder_of("embedder", settings.EMBEDDING_MODEL)
    shutil.copytree(prepared, older, ignore=shutil.ignore_patterns(STREAMLINED))
    stored = Exported(older).passages(TEXTS)

    fresh = Embedder(settings.EMBEDDING_MODEL).passages(TEXTS)

    nodes = onnx.load(older / STREAMLINED, load_external_data=False).graph.node
    assert sum(node.output[0].endswith("/first") for node in nodes) == 2
    assert "SkipLayerNormalization" not in {node.op_type for node in nodes}
    assert (fresh * stored).sum(axis=1).min() > 0.99


def test_a_passage_that_was_just_embedded_is_not_run_again_but_a_query_is(settings, monkeypatch):
    model = Exported(store.prepared("embedder", settings.EMBEDDING_MODEL))
    monkeypatch.setattr(model, "_session", session := Mock(wraps=model._session))

    assert np.array_equal(model.passages(["Thanks!"]), model.passages(["Thanks!"]))
    assert session.run.call_count == 1
    assert np.array_equal(model.queries(["Thanks!"]), model.queries(["Thanks!"]))
    assert session.run.call_count == 3


def test_the_light_tokenizer_agrees_with_the_models_own(settings):
    folder = store.prepared("embedder", settings.EMBEDDING_MODEL)
    light = PieceTokenizer(folder)
    own = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))

    for text in [*TEXTS, " two  spaces\t\n", "Ａ７７３１ 𠮷野家 👩‍👩‍👧", "Zürich, 3½ €"]:
        assert light(text)["input_ids"].tolist() == [own.encode(text).ids]


def test_a_prepared_model_is_served_without_torch_the_hub_or_telemetry():
    prepare()
    program = (
        "import os, sys; from search.embedding import embedder; embedder().queries(['hi']);"
        "print({'torch', 'transformers', 'openai'} & set(sys.modules),"
        "os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "config.settings", "HF_HUB_OFFLINE": "1"}
    environment.pop("ORT_DISABLE_TELEMETRY", None)

    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)

    assert printed == "set() 1\n"


@pytest.fixture
def own_model(settings, tmp_path):
    """Save a tiny model with prompts, mean pooling and a dense layer. Gives it and its folder."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
    from transformers import BertConfig, BertModel, BertTokenizer

    settings.MODEL_DIR = tmp_path / "exports"

    def save(spare_words=0, pad_token_id=0, **pooling):
        torch.manual_seed(0)
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
        words += [f"##{letter}" for letter in string.ascii_lowercase]
        BertTokenizer({word: id for id, word in enumerate(words)}).save_pretrained(
            tmp_path / "bert"
        )
        shape = {"hidden_size": 48, "num_hidden_layers": 1, "intermediate_size": 48}
        config = BertConfig(vocab_size=len(words) + spare_words, pad_token_id=pad_token_id, **shape)
        BertModel(config).save_pretrained(tmp_path / "bert")
        model = SentenceTransformer(
            modules=[Transformer(str(tmp_path / "bert")), Pooling(48, **pooling), Dense(48, 24)],
            prompts={"query": "zzzzzzzzzzzzzzzz ", "document": "xxxxxxxxxxxxxxxx "},
            device="cpu",
        )
        model.save(str(tmp_path / "model"), create_model_card=False)
        return model, str(tmp_path / "model")

    return save


def assert_same_vectors(ours, theirs):
    for embed, encode in (
        (ours.queries, theirs.encode_query),
        (ours.passages, theirs.encode_document),
    ):
        cosines = (embed(TEXTS) * encode(TEXTS, normalize_embeddings=True)).sum(axis=1)
        assert cosines.min() > 0.999


def test_a_folder_is_exported_once_with_its_own_pooling_and_prompts(own_model, capfd):
    model, name = own_model()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: Embedder(name).identity, range(2))

    assert first == second
    assert capfd.readouterr().err.count("Tuning it") == 1
    assert Manifest.read(store.folder_of("embedder", name)).exported
    assert (store.folder_of("embedder", name) / STREAMLINED).exists()
    assert_same_vectors(Embedder(name), model)


def test_a_model_that_cannot_be_exported_runs_on_sentence_transformers(own_model, caplog):
    model, name = own_model(include_prompt=False)

    assert_same_vectors(Embedder(name), model)
    assert "will run on sentence-transformers" in caplog.text


def test_an_export_that_differs_from_the_reference_is_refused(own_model):
    from search.embedding import export, reference

    model = reference.Reference("embedder", own_model()[1], "cpu")
    unprompted = reference.Reference("embedder", own_model()[1], "cpu")
    unprompted.model.prompts = {}

    with pytest.raises(ValueError, match="agrees with it only"):
        export.check(unprompted, model)


@pytest.mark.filterwarnings("ignore")  # The tracer warns of every branch that it fixes.
def test_a_model_that_int8_spoils_is_exported_in_float32(own_model, tmp_path, monkeypatch):
    from search.embedding import export, runtime

    model, name = own_model()
    (folder := tmp_path / "export").mkdir()
    monkeypatch.setattr(export, "MIN_AGREEMENT", 0.999_999)

    export.export("embedder", name, "cpu", folder)

    assert Manifest.read(folder).exported
    vectors = runtime.Exported(folder).passages(["my order"])
    assert vectors == pytest.approx(model.encode_document(["my order"]), abs=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("table", [{}, {"spare_words": 200, "pad_token_id": 250}])
def test_a_model_is_exported_with_few_words_or_with_padding_among_its_last(
    own_model, tmp_path, table
):
    from search.embedding import export

    (folder := tmp_path / "export").mkdir()

    export.export("embedder", own_model(**table)[1], "cpu", folder)

    assert Manifest.read(folder).exported


def test_other_weights_under_the_same_name_are_another_model(own_model):
    from search.embedding.reference import Reference

    model, name = own_model()

    def known_as():
        return store.folder_of("embedder", name), Reference("embedder", name, "cpu").describe()

    folder, manifest = known_as()
    model[2].linear.bias.data += 1
    model.save(name, create_model_card=False)
    new_folder, new_manifest = known_as()

    assert new_folder != folder
    assert new_manifest.fingerprint != manifest.fingerprint


def test_a_model_that_cannot_be_loaded_is_named_and_not_tried_again_at_once(
    settings, tmp_path, capfd
):
    settings.MODEL_DIR, empty = tmp_path / "exports", tmp_path / "not-a-model"
    empty.mkdir()

    for _ in range(2):
        with pytest.raises(EmbeddingUnavailable, match="not-a-model' could not be loaded"):
            prepare(str(empty))

    assert capfd.readouterr().err.count("Fetching") == 1
    assert not store.folder_of("embedder", str(empty)).exists()


@pytest.fixture
def endpoint(settings):
    """Embeds a text as (its length, 1), and answers out of order."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            server.requests.append((texts, self.headers))
            rows = [{"index": at, "embedding": [len(text), 1]} for at, text in enumerate(texts)]
            status, body = server.fault or (200, {"data": rows[::-1]})
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.fault = [], None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.EMBEDDING_BASE_URL = f"http://127.0.0.1:{server.server_port}/v1"
        settings.EMBEDDING_API_KEY, settings.EMBEDDING_BATCH_SIZE = "ours", 2
        yield server
        server.shutdown()


def test_an_endpoint_is_asked_in_batches_and_matched_by_index(endpoint):
    rows = Embedder("remote").passages(["aaa", "aa", ""])

    assert [texts for texts, _ in endpoint.requests[:2]] == [["aaa", "aa"], ["."]]
    assert np.allclose(rows[:, 0] / rows[:, 1], [3, 2, 1])
    assert np.allclose(np.linalg.norm(rows, axis=1), 1)


def test_stray_openai_variables_do_not_reach_the_endpoint(endpoint, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "stray")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: stray")

    Embedder("remote").queries(["hi"])

    _, headers = endpoint.requests[0]
    assert headers["Authorization"] == "Bearer ours"
    assert "stray" not in str(headers)


@pytest.mark.parametrize(
    "fault",
    [
        (400, {"error": {"message": "Cannot embed KX-4471"}}),
        (500, {}),
        (200, {"data": []}),
        (200, {"data": [{"index": 0, "embedding": "KX-4471"}]}),
        (200, ["KX-4471"]),
    ],
)
def test_a_faulty_endpoint_is_asked_once_and_its_words_are_not_repeated(endpoint, fault):
    endpoint.fault = fault

    with pytest.raises(EmbeddingUnavailable, match="JIDE_EMBEDDING_BASE_URL") as raised:
        Embedder("remote").passages(["My locker is KX-4471"])

    assert len(endpoint.requests) == 1
    assert "KX-4471" not in str(raised.value)
    assert raised.value.__context__ is None


def test_the_same_name_at_another_endpoint_is_another_model(endpoint, settings):
    before = Embedder("remote").identity
    settings.EMBEDDING_BASE_URL += "/other"

    assert Embedder("remote").identity != before


def test_threads_that_ask_together_share_one_piece_of_costly_work():
    together, calls = threading.Barrier(4), []

    @once
    def work():
        calls.append(None)
        time.sleep(0.05)
        return object()

    def ask(_):
        together.wait()
        return work()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ask, range(4)))) == len(calls) == 1
