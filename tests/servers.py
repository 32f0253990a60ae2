"""Servers that tests start on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError


def program(name):
    """CI installs every program, so there a missing one is a failure."""
    path = shutil.which(name) or shutil.which(
        name, path=f"{Path(sys.prefix, 'llama', 'bin')}:/usr/sbin"
    )
    return path or (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"{name} is not installed"
    )


@contextmanager
def running(call, ready, log):
    with log.open("a") as output:
        process = subprocess.Popen(list(map(str, call)), stdout=output, stderr=output)
    try:
        eventually(lambda: process.poll() is not None or httpx.get(ready).is_success)
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.terminate()
        process.wait()


class Script:
    """An OpenAI-compatible server. `answer(request)` gives a value, a text, or (status, body)."""

    def __init__(self, answer):
        self.answer, self.requests, script = answer, [], self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.reply(200, {"object": "list", "data": [{"id": "scripted"}]})

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                script.requests.append(request | {"headers": self.headers})
                given = script.answer(request)
                self.reply(*(given if isinstance(given, tuple) else (200, completion(given))))

            def reply(self, status, body):
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header("content-type", "application/json")
                    self.send_header("retry-after-ms", "1")
                    self.send_header("location", "/elsewhere")
                    self.end_headers()
                    self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/{time.monotonic_ns()}/v1"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


def completion(value, finish="stop"):
    message = {
        "role": "assistant",
        "content": value if isinstance(value, str) else json.dumps(value),
    }
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10},
    }


def data_of(request):
    return json.loads(request["messages"][1]["content"])


def shape_of(request):
    return request["response_format"]["json_schema"]["schema"]["title"]
