"""Where an encoder's weights come from. Downloads go to a server on the loopback interface."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from huggingface_hub import constants
from onnx import TensorProto, helper, numpy_helper

from skspeaker import EmbeddingTransformer, load, save
from skspeaker.vectors._weights import SHORT_NAMES, fingerprint

COMMIT = "c" * 40


def write_encoder(file, value, location=None):
    """An encoder whose vector is `value` in every band. Its weights are in the file `location`, if that is given."""
    nodes = [
        helper.make_node("ReduceMax", ["feats"], ["peaks"], axes=[1], keepdims=0),
        helper.make_node("Min", ["peaks", "weights"], ["embs"]),
    ]
    shapes = {"feats": ["B", "T", 80], "embs": ["B", 80]}
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in shapes.items()]
    weights = numpy_helper.from_array(np.full(80, value, np.float32), "weights")
    file.parent.mkdir(parents=True, exist_ok=True)
    if location:
        (file.parent / location).write_bytes(weights.raw_data)
        onnx.external_data_helper.set_external_data(weights, str(location))
        weights.ClearField("raw_data")
    graph = helper.make_graph(nodes, "encoder", *ends, [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    file.write_bytes(model.SerializeToString())
    return file


def value_of(speech, encoder, **options):
    (value,) = np.unique(EmbeddingTransformer(encoder, **options).fit_transform([speech]))
    return value


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub whose every repository holds the files in `hub.folder`."""
    state = SimpleNamespace(folder=tmp_path / "served", requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            state.requests.append(path)
            files = {f.relative_to(state.folder).as_posix(): f for f in state.folder.rglob("*") if f.is_file()}
            if "/resolve/" in path:
                file = files.get(path.split("/", 5)[5])
                body = file and file.read_bytes()
            elif "/tree/" in path:
                listing = [{"type": "file", "path": n, "size": f.stat().st_size, "oid": n} for n, f in files.items()]
                body = json.dumps(listing).encode()
            else:
                body = json.dumps({"id": "owner/model", "sha": COMMIT}).encode()
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            if body and self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_ETAG_TIMEOUT": 10,  # the machine's own setting is for its network, and may overflow
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield state
        server.shutdown()


def test_weights_come_from_beside_the_file_and_are_saved(speech, tmp_path, monkeypatch):
    file = write_encoder(tmp_path / "right" / "e.onnx", -1, "weights.bin")
    monkeypatch.chdir(write_encoder(tmp_path / "wrong" / "e.onnx", -2, "weights.bin").parent)
    save(EmbeddingTransformer(file).fit([speech]), tmp_path / "model")
    file.with_name("weights.bin").unlink()
    assert (load(tmp_path / "model").transform([speech]) == -1).all()
    with pytest.raises(FileNotFoundError, match=r"weights\.bin.*beside it"):
        value_of(speech, file)


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_weights_outside_the_folder_are_refused(speech, tmp_path, way):
    location = {"relative": "../weights.bin", "absolute": tmp_path / "weights.bin", "link": "link"}[way]
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "link").symlink_to(tmp_path / "weights.bin")
    with pytest.raises(ValueError, match="outside its folder"):
        value_of(speech, write_encoder(tmp_path / "folder" / "e.onnx", -1, location))


def test_a_saved_model_never_reads_weights_from_the_working_folder(speech, encoder, tmp_path, monkeypatch):
    step = EmbeddingTransformer(encoder).fit([speech])
    step.network_ = write_encoder(tmp_path / "split.onnx", -1, "weights.bin").read_bytes()
    save(step, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="Fit it again"):
        load("model").transform([speech])


def test_a_repository_is_fetched_with_its_weights(hub, speech, tmp_path):
    write_encoder(hub.folder / "onnx" / "e.onnx", -1, "weights.bin")
    assert value_of(speech, "owner/model") == -1
    (downloaded,) = (tmp_path / "cache").glob("*/snapshots/*/onnx/e.onnx")
    assert value_of(speech, downloaded) == -1


def test_filename_is_a_path_from_the_top_of_the_repository(hub, speech):
    for value, name in enumerate(["e.onnx", "small/e.onnx", "small/f.onnx"], 1):
        write_encoder(hub.folder / name, -value)
    with pytest.raises(ValueError, match=r"small/f\.onnx.*filename="):
        value_of(speech, "owner/model")
    assert value_of(speech, "owner/model", filename="e.onnx") == -1
    assert value_of(speech, "owner/model", filename="small/e.onnx") == -2
    with pytest.raises(OSError, match="Could not download"):
        value_of(speech, "owner/model", filename="f.onnx")


def test_a_folder_gives_its_one_file_or_the_named_one(speech, tmp_path):
    write_encoder(tmp_path / "small" / "e.onnx", -1, "weights.bin")
    (tmp_path / "small" / "._e.onnx").write_text("as macOS leaves on a memory stick")
    assert value_of(speech, tmp_path) == -1
    write_encoder(tmp_path / "e.onnx", -2)
    assert value_of(speech, str(tmp_path), filename="e.onnx") == -2
    with pytest.raises(ValueError, match="filename="):
        value_of(speech, tmp_path)


@pytest.fixture
def named(hub, tmp_path, monkeypatch):
    """The short name "tiny": the file that the hub serves, and where it is kept."""
    served = write_encoder(hub.folder / "tiny.onnx", -1)
    source = SHORT_NAMES["campplus"]._replace(repository="owner/model", filename=served.name, revision=COMMIT)
    monkeypatch.setitem(SHORT_NAMES, "tiny", source._replace(sha256=hashlib.sha256(served.read_bytes()).hexdigest()))
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "home"))
    return served, tmp_path / "home" / "skspeaker" / "encoders" / served.name


def test_a_short_name_is_downloaded_once_at_its_revision(hub, named, speech):
    assert value_of(speech, "tiny") == -1
    assert f"/owner/model/resolve/{COMMIT}/tiny.onnx" in hub.requests
    hub.requests.clear()
    assert value_of(speech, "tiny") == -1
    assert not hub.requests
    assert list(named[1].parent.iterdir()) == [named[1]]


def test_a_download_with_the_wrong_sum_is_not_kept(named, speech):
    write_encoder(named[0], -2)
    with pytest.raises(OSError, match="SHA-256"):
        value_of(speech, "tiny")
    assert not list(named[1].parent.iterdir())


def test_with_no_network_the_error_says_where_to_put_the_file(named, speech, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match="put it at") as caught:
        value_of(speech, "tiny")
    assert str(caught.value).endswith(str(named[1]))
    write_encoder(named[1], -1)
    assert value_of(speech, "tiny") == -1
    write_encoder(named[1], -2)
    with pytest.raises(OSError, match=r"SHA-256.*Delete"):
        value_of(speech, "tiny")


def test_a_fingerprint_follows_the_weights(hub, named, tmp_path):
    assert fingerprint("tiny") == fingerprint(named[0])
    assert not hub.requests
    assert fingerprint("owner/model") == fingerprint("tiny")
    prints = [fingerprint(write_encoder(tmp_path / "e.onnx", value, "weights.bin")) for value in (-1, -2, -1)]
    assert prints[0] == prints[2] != prints[1]
    with pytest.raises(TypeError, match="cannot be identified"):
        fingerprint(len)
