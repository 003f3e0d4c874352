"""The error messages of a failed download, with the real pip and a mock proxy on loopback."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from litefat_ros.errors import ModelError
from litefat_ros.perception.models.downloads import download_networks


class MockProxyHandler(BaseHTTPRequestHandler):
    """Forwards nothing: serves an index page under /links/, and fails every other request."""

    def do_CONNECT(self):
        if self.server.status_code:
            self.send_error(self.server.status_code)
        else:
            self.server.stop_event.wait()

    def do_GET(self):
        if "/links/" not in self.path:
            return self.do_CONNECT()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        wheel_url = f"https://127.0.0.1:{self.server.server_port}/mediapipe-0.10.21-py3-none-any.whl"
        self.wfile.write(f'<!DOCTYPE html><a href="{wheel_url}">wheel</a>'.encode())


@pytest.fixture
def proxy(monkeypatch):
    for name in list(os.environ):
        if name.startswith("PIP_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), MockProxyHandler) as server:
        server.stop_event = threading.Event()
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://user:secret@127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.stop_event.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("scheme", "index_path", "status_code", "expected_pattern"),
    [
        pytest.param("https", "simple", 403, "proxy.*403 Forbidden", id="index refused"),
        pytest.param("https", "simple", 407, "407 Proxy Authentication Required", id="login refused"),
        pytest.param("http", "simple", 403, "403.*Forbidden", id="plain HTTP index refused"),
        pytest.param("https", "simple", None, "timed out|didn't respond", id="index timeout"),
        pytest.param("http", "links", 403, "proxy.*403 Forbidden", id="wheel refused"),
        pytest.param("http", "links", None, "timed out|didn't respond", id="wheel timeout"),
    ],
)
def test_proxy_failure_is_reported_with_its_cause(
    scheme, index_path, status_code, expected_pattern, proxy, monkeypatch, tmp_path
):
    proxy.status_code = status_code
    monkeypatch.setenv("PIP_INDEX_URL", f"{scheme}://127.0.0.1:{proxy.server_port}/{index_path}")
    monkeypatch.setenv("PIP_TIMEOUT", "30" if status_code else "1")
    with pytest.raises(ModelError, match=expected_pattern) as error:
        download_networks(tmp_path)
    assert not any(text in str(error.value) for text in ("No matching distribution", "secret", "\n"))
    assert not list(tmp_path.iterdir())
