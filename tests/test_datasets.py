import hashlib
import io
import struct
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from ldlkit import datasets
from ldlkit.datasets.matlab import describe

MATRICES = {"features": np.arange(6.0).reshape(3, 2), "labels": np.array([[1, 3], [2, 2], [0, 5]])}
savemat(buffer := io.BytesIO(), MATRICES)
CONTENT = buffer.getvalue()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.refusals:
            self.send_response(self.server.refusals.pop())
            self.send_header("Retry-After", "86400")
            self.end_headers()
            return
        if self.server.body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), Mirror)
    server.requests, server.refusals, server.body = [], [], CONTENT
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    blob_id = hashlib.sha1(b"blob %d\0" % len(CONTENT) + CONTENT).hexdigest()
    entry = replace(datasets.BENCHMARKS["Emotion6"], git_blob_id=blob_id)
    monkeypatch.setitem(datasets.BENCHMARKS, "Emotion6", entry)
    monkeypatch.setenv("LDLKIT_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("LDLKIT_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("LDLKIT_DATA", raising=False)
    monkeypatch.delenv("LDLKIT_OFFLINE")
    yield server
    server.shutdown()
    server.server_close()


def test_downloads_once_and_again_if_the_cache_is_damaged(mirror, tmp_path):
    for _ in range(2):
        assert datasets.load("emotion6").D.tolist() == [[0.25, 0.75], [0.5, 0.5], [0, 1]]
    assert mirror.requests == ["/emotion6.mat"]
    (tmp_path / "emotion6.mat").write_bytes(CONTENT[:-1])
    assert datasets.load("Emotion6").name == "Emotion6"
    assert len(mirror.requests) == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [(CONTENT[:99], "cut off"), (CONTENT[::-1], "checksum"), (None, "404")],
    ids=range(3),
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(mirror, tmp_path, body, cause):
    mirror.body = body
    with pytest.raises(
        FileNotFoundError, match=f"{cause}.*save it as Emotion6.mat in .*LDLKIT_DATA"
    ):
        datasets.load("Emotion6")
    assert list(tmp_path.iterdir()) == []


def test_a_busy_server_is_asked_again_but_not_for_ever(mirror, monkeypatch, tmp_path):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    mirror.refusals = [429] * 50
    with pytest.raises(FileNotFoundError, match="the server answered 429"):
        datasets.load("Emotion6")
    assert 0 < sum(waits) <= 90
    assert list(tmp_path.iterdir()) == []
    mirror.refusals = [429, 503]
    assert datasets.load("Emotion6").D.shape == (3, 2)


def test_offline_asks_no_server(mirror, monkeypatch):
    monkeypatch.setenv("LDLKIT_OFFLINE", "1")
    with pytest.raises(FileNotFoundError, match="LDLKIT_OFFLINE"):
        datasets.load("Emotion6")
    assert mirror.requests == []


def test_the_users_own_copy_is_trusted(mirror, monkeypatch, tmp_path):
    savemat(
        tmp_path / "Flickr.mat", MATRICES | {"features": sparse.csc_array(MATRICES["features"])}
    )
    monkeypatch.setenv("LDLKIT_DATA", str(tmp_path))
    X, _ = datasets.load("Flickr_LDL", return_X_y=True)
    assert X.toarray().tolist() == MATRICES["features"].tolist()
    assert mirror.requests == []


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'SJAFFE'"):
        datasets.load("s-jafe")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"X": [[1]]}, "no matrix 'features'. It has: 'x'"),
        (MATRICES | {"labels": MATRICES["labels"].T}, r"\(3, 2\).*\(2, 3\)"),
        (MATRICES | {"labels": -MATRICES["labels"]}, "negative.*row 0"),
        (MATRICES | {"labels": "abc"}, "numeric matrix"),
        (CONTENT[:-20], "cut off"),
        (b"a,b\n1,2\n", "not a MATLAB file"),
    ],
    ids=range(6),
)
def test_bad_mat_files(tmp_path, content, message):
    path = tmp_path / "set.mat"
    path.write_bytes(content) if isinstance(content, bytes) else savemat(path, content)
    with pytest.raises(ValueError, match=message):
        datasets.load_mat(path)


def element(kind, content):
    """A data element of the MAT-file format, version 5."""
    return struct.pack("=II", kind, len(content)) + content + bytes(-len(content) % 8)


def variable(matlab_class, *parts):
    return element(14, element(6, struct.pack("=II", matlab_class, 0)) + b"".join(parts))


def header_of_a_matrix(matlab_class, name, *shape):
    return matlab_class, element(5, struct.pack("=ii", *shape)), element(1, name)


# MATLAB saves a `string` as an opaque object: it has names and a reference, but no shape.
REFERENCE = variable(*header_of_a_matrix(13, b"", 6, 1), element(6, bytes(24)))
STRING = variable(17, *(element(1, text) for text in (b"note", b"MCOS", b"string")), REFERENCE)


def test_a_matlab_string_beside_the_matrices_is_passed_over(tmp_path):
    path = tmp_path / "set.mat"
    path.write_bytes(CONTENT[:128] + STRING + CONTENT[128:] + STRING)
    assert datasets.load_mat(path).X.tolist() == MATRICES["features"].tolist()
    assert describe(path) == "3 x 2, 2"


@pytest.mark.parametrize("other", [b"", STRING], ids=["alone", "beside a string"])
def test_an_oversized_matrix_is_refused_by_its_header(tmp_path, other):
    path = tmp_path / "set.mat"
    huge = variable(*header_of_a_matrix(6, b"features", 10**6, 10**6))
    path.write_bytes(CONTENT[:128] + other + huge)
    with pytest.raises(ValueError, match="the limit is"):
        datasets.load_mat(path)


def test_generators():
    votes = datasets.make_votes(50, n_voters=7, random_state=0)
    assert set(votes.D.sum(axis=1)) == {7}
    assert np.array_equal(votes.D, datasets.make_votes(50, n_voters=7, random_state=0).D)
    _, ratings = datasets.make_ratings(50, random_state=0)
    assert (np.diff(np.sign(np.diff(ratings))) <= 0).all()  # one peak a row
