"""A minimal synchronous client of `stepcheck lsp`, which speaks the protocol over standard input and output."""

import json
import queue
import subprocess
import sys
import threading
from itertools import count

TIMEOUT_SECONDS = 120


class LspClient:
    """Starts a server in the directory `root`. `diagnostics` has the latest for each URI."""

    def __init__(self, root, capabilities=None):
        command = [sys.executable, "-m", "checker", "lsp"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root)
        self.diagnostics = {}
        self._numbers = count(1)
        self._messages = queue.Queue()
        threading.Thread(target=self._read_messages, daemon=True).start()
        self.request("initialize", processId=None, rootUri=root.as_uri(), capabilities=capabilities or {})
        self.notify("initialized")

    def _read_messages(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                self._messages.put(json.loads(stream.read(int(header.removeprefix(b"Content-Length:")))))
        self._messages.put(None)

    def _send_message(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method, **params):
        self._send_message(method=method, params=params)

    def request(self, method, **params):
        """Returns the result of the request `method`."""
        request_id = next(self._numbers)
        self._send_message(id=request_id, method=method, params=params or None)
        return self.wait_until(lambda message: message.get("id") == request_id and "method" not in message)["result"]

    def wait_until(self, predicate):
        """Returns the next message that satisfies `predicate`. Fails if the server exits or logs an error."""
        while message := self._messages.get(timeout=TIMEOUT_SECONDS):
            params = message.get("params") or {}
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics[params["uri"]] = params["diagnostics"]
            if predicate(message):
                return message
            assert params.get("type") != 1, params["message"]
        raise EOFError("the server exited")

    def send_text(self, uri, text, is_open=True):
        """Changes the buffer `uri` to `text`, opening it unless it `is_open`, and returns its new version."""
        document = {"uri": uri, "version": next(self._numbers)}
        if is_open:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        else:
            self.notify("textDocument/didOpen", textDocument={**document, "languageId": "stepcheck", "text": text})
        return document["version"]

    def wait_for_check(self, uri, version=None):
        """Returns the diagnostics of `uri` once the server has logged the end of a check of it, at `version`."""
        expected = f" {uri} version {f'{version} ' if version else ''}"
        self.wait_until(lambda message: expected in f"{(message.get('params') or {}).get('message')} ")
        return self.diagnostics[uri]

    def check_text(self, uri, text, is_open=True):
        """Returns the final diagnostics of the buffer `uri` with `text`."""
        return self.wait_for_check(uri, self.send_text(uri, text, is_open))

    def close(self):
        """Shuts the server down, and returns its exit status."""
        with self.process.stdin:
            self.request("shutdown")
            self._send_message(method="exit")
            return self.process.wait(TIMEOUT_SECONDS)


def apply_edit(text, edit):
    """Returns `text` after the LSP text edit `edit`, whose columns are UTF-16 code units."""
    lines = text.split("\n")

    def find_offset(position):
        prefix = lines[position["line"]].encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le")
        return sum(len(line) + 1 for line in lines[: position["line"]]) + len(prefix)

    return text[: find_offset(edit["range"]["start"])] + edit["newText"] + text[find_offset(edit["range"]["end"]) :]
