"""A small Iceberg REST catalog on loopback, with its tables under ./warehouse: mock_catalog.py

It prints its port, and notes each request in ./requests. It takes the token "fixed-token", and gives
others to the client "me" with the secret "s3cr&t". Before each commit it removes the first line of
./faults, and does what that says: see Handler.commit.
"""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

Json = dict[str, Any]
Reply = tuple[int, Json]

PREFIX = "/v1/main/house/namespaces"
tables: dict[str, Json] = {}
namespaces: set[str] = set()
tokens = {"fixed-token"}
delayed: list[tuple[str, Json]] = []
lock = threading.Lock()


def complaint(status: int, words: str) -> Reply:
    return status, {"error": {"message": words, "type": "Exception", "code": status}}


def holds(requirement: Json, table: Json | None) -> bool:
    kind = requirement["type"]
    if table is None or kind == "assert-create":
        return table is None and kind == "assert-create"
    if kind == "assert-ref-snapshot-id":
        return bool(table["refs"].get(requirement["ref"], {}).get("snapshot-id") == requirement["snapshot-id"])
    name = next(name for name in requirement if name != "type")
    members = {"uuid": "table-uuid", "last-assigned-field-id": "last-column-id",
               "last-assigned-partition-id": "last-partition-id"}
    return bool(table[members.get(name, name)] == requirement[name])


def apply(table: Json, update: Json) -> None:
    action = update["action"]
    if action == "assign-uuid":
        table["table-uuid"] = update["uuid"]
    elif action in ("upgrade-format-version", "set-location"):
        table.update({name: value for name, value in update.items() if name != "action"})
    elif action in ("add-schema", "add-spec", "add-sort-order", "add-snapshot"):
        item = action.removeprefix("add-")
        table.setdefault("partition-specs" if item == "spec" else item + "s", []).append(update[item])
        table["last-column-id"] = update.get("last-column-id", table.get("last-column-id"))
        table["last-sequence-number"] = update[item].get("sequence-number", table["last-sequence-number"])
    elif action == "set-current-schema":
        added = table["schemas"][-1]["schema-id"]
        table["current-schema-id"] = added if update["schema-id"] < 0 else update["schema-id"]
    elif action == "set-default-spec":
        added = table["partition-specs"][-1]["spec-id"]
        table["default-spec-id"] = added if update["spec-id"] < 0 else update["spec-id"]
    elif action == "set-snapshot-ref":
        table["refs"][update["ref-name"]] = {"type": update["type"], "snapshot-id": update["snapshot-id"]}
        table["current-snapshot-id"] = update["snapshot-id"]
    elif action == "remove-snapshots":
        table["snapshots"] = [each for each in table["snapshots"] if each["snapshot-id"] not in update["snapshot-ids"]]
    elif action == "set-properties":
        table["properties"].update(update["updates"])
    else:
        assert action == "set-default-sort-order", action


def change(name: str, request: Json) -> Reply:
    if not all(holds(requirement, tables.get(name)) for requirement in request["requirements"]):
        return complaint(409, "a requirement has failed")
    table = tables.setdefault(name, {"refs": {}, "properties": {}, "last-sequence-number": 0})
    for update in request["updates"]:
        apply(table, update)
    folder = Path(table["location"].removeprefix("file://"), "metadata")
    path = folder / f"{len(list(folder.glob('*.json'))):05}-{uuid.uuid4()}.metadata.json"
    path.write_text(json.dumps(table))
    return 200, {"metadata": table, "metadata-location": str(path)}


def take_fault() -> str:
    path = Path("faults")
    faults = path.read_text().split() if path.exists() else []
    path.write_text("\n".join(faults[1:]))
    return faults[0] if faults else ""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass

    def commit(self, name: str, request: Json) -> Reply | None:
        """None hangs up. "late" does so at once, and lands the commit when the next one comes."""
        while delayed:
            change(*delayed.pop())
        fault = take_fault()
        if fault == "late":
            delayed.append((name, request))
            return None
        if fault == "401":
            tokens.clear()
        if fault.isdigit():
            return complaint(int(fault), "as told")
        if fault == "overwritten":
            rival = {**tables[name]["snapshots"][-1], "snapshot-id": 7}
            rival["sequence-number"] += 1
            return change(name, {"requirements": [], "updates": [{"action": "add-snapshot", "snapshot": rival}]})
        reply = change(name, request)
        if fault == "landed-500":
            return complaint(500, "as told")
        return None if fault == "lost" else reply

    def grant(self, form: dict[str, list[str]]) -> Reply:
        if form["grant_type"] + form["client_id"] + form["client_secret"] != ["client_credentials", "me", "s3cr&t"]:
            return 401, {"error": "invalid_client", "error_description": str(form)}
        token = f"granted-{uuid.uuid4()}"
        tokens.add(token)
        return 200, {"access_token": token, "token_type": "bearer", "expires_in": 0 if Path("brief").exists() else 3600}

    def vend(self) -> Json:
        if self.headers.get("X-Iceberg-Access-Delegation") != "vended-credentials":
            return {}
        keys = [{"prefix": prefix, "config": {"s3.access-key-id": key, "s3.secret-access-key": "made-up"}}
                for prefix, key in (("s3", "wide"), ("s3://bucket/t/", "narrow"), ("s3://bucket/tt", "other"))]
        return {"config": {"client.region": "eu-north-1"}, "storage-credentials": keys}

    def answer(self, path: str, body: bytes) -> Reply | None:
        if path == "/v1/oauth/tokens":
            return self.grant(parse_qs(body.decode()))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in tokens:
            return complaint(401, f"who is {token}?")
        if path == "/v1/config":
            return 200, {"defaults": {"prefix": "other"}, "overrides": {"prefix": "main/house"}}
        request = json.loads(body) if body else {}
        if path == PREFIX:
            namespaces.add("\x1f".join(request["namespace"]))
            return 200, request
        namespace, _, *table = map(unquote, path.removeprefix(PREFIX + "/").split("/"))
        if namespace not in namespaces:
            return complaint(404, "no such namespace")
        name = "/".join([*namespace.split("\x1f"), *(table or [request["name"]])])
        if not table:
            assert request["stage-create"]
            staged = {"location": f"file://{Path.cwd()}/warehouse/{name}", "table-uuid": str(uuid.uuid4())}
            if name.startswith("unique/"):
                staged["location"] += f"-{staged['table-uuid']}"
            if name.startswith("remote/"):
                return 200, {"metadata": {"location": "s3://bucket/t"}, **self.vend()}
            return complaint(409, "it exists") if name in tables else (200, {"metadata": staged})
        if body:
            return self.commit(name, request)
        return (200, {"metadata": tables[name]}) if name in tables else complaint(404, "no such table")

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with lock:
            with open("requests", "a") as notes:
                print(self.command, self.path, file=notes)
            reply = self.answer(urlsplit(self.path).path, body)
            text = json.dumps(reply[1]).encode() if reply else b""
        if reply:
            self.send_response(reply[0])
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

    do_POST = do_GET

    def do_PUT(self) -> None:
        """As an object store, it only notes who has signed."""
        self.rfile.read(int(self.headers["Content-Length"]))
        Path("signer").write_text(self.headers["Authorization"])
        self.send_error(403)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
