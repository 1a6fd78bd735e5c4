import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from skspeaker.datasets import _librispeech, fetch_librispeech

FILES = {
    "LibriSpeech/SPEAKERS.TXT": b";ID |SEX| SUBSET\n84  | F | dev-clean | |A|B\n174 | M | dev-clean | C\n",
    "LibriSpeech/dev-clean/84/12/84-12-0000.flac": b"one",
    "LibriSpeech/dev-clean/84/12/84-12.trans.txt": b"words",
    "LibriSpeech/dev-clean/174/5/174-5-0000.flac": b"two",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.body)))
        self.end_headers()
        self.wfile.write(self.server.body[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    def publish(files):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                if content is None:
                    member.type, member.linkname = tarfile.SYMTYPE, str(tmp_path)
                member.size = len(content or b"")
                archive.addfile(member, io.BytesIO(content))
        server.body = buffer.getvalue()
        monkeypatch.setitem(_librispeech.CHECKSUMS, "dev-clean", hashlib.md5(server.body).hexdigest())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.cut, server.publish = [], 200, None, publish
        server.options = {"data_home": tmp_path, "mirror": f"http://127.0.0.1:{server.server_port}/12/"}
        publish(FILES)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def files_in(folder):
    return [path for path in folder.rglob("*") if not path.is_dir()]


def test_downloads_once(server, tmp_path, capsys):
    speech = fetch_librispeech("dev-clean", **server.options)
    assert "Downloading: 100%" in capsys.readouterr().err
    assert speech.target.tolist() == ["174", "84"]
    assert speech.meta["sex"].tolist() == ["m", "f"]
    assert (speech.data[1].id, speech.data[1].meta) == ("84-12-0000", {"session": "12", "sex": "f"})
    assert (tmp_path / speech.data[1].file).read_bytes() == b"one"
    assert len(files_in(tmp_path)) == len(FILES)
    again = fetch_librispeech("dev-clean", download_if_missing=False, **server.options)
    assert again.data.tolist() == speech.data.tolist()
    assert server.requests == ["/12/dev-clean.tar.gz"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"status": 404}, "404"), ({"cut": 50}, "checksum"), ({"body": b"<html>"}, "checksum")],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, fault, message):
    vars(server).update(fault)
    with pytest.raises(OSError, match=message):
        fetch_librispeech(verbose=False, **server.options)
    assert not files_in(tmp_path)
    server.status, server.cut = 200, None
    server.publish(FILES)
    assert len(fetch_librispeech(verbose=False, **server.options).data) == 2


@pytest.mark.parametrize("entry", [{"LibriSpeech/../../../out.txt": b"x"}, {"LibriSpeech/link": None}])
def test_nothing_is_unpacked_outside(server, tmp_path, entry):
    server.publish(FILES | entry)
    with pytest.raises(tarfile.FilterError):
        fetch_librispeech(verbose=False, **server.options)
    assert not files_in(tmp_path)


def test_a_folder_as_mirror(server, tmp_path):
    (tmp_path / "dev-clean.tar.gz").write_bytes(server.body)
    speech = fetch_librispeech(data_home=tmp_path / "cache", mirror=tmp_path.as_uri(), verbose=False)
    assert (speech.target.tolist(), server.requests) == (["174", "84"], [])


def test_no_request_without_need(server):
    with pytest.raises(ValueError, match="subset must be one of"):
        fetch_librispeech("dev", **server.options)
    with pytest.raises(OSError, match="download_if_missing=True"):
        fetch_librispeech(download_if_missing=False, **server.options)
    assert not server.requests
