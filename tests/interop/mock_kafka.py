"""librdkafka's mock cluster of three brokers, and a schema registry, on loopback: mock_kafka.py

It prints the registry's URL. Then it takes a command on each line of stdin, which is a public method of Cluster and
its arguments, and answers each with the brokers' addresses. It ends when stdin does.

The registry serves the files below ./registry. If ./registry/status exists, every reply has that status; and if
./registry/user does, a request must have that USER:PASSWORD.
"""

import base64
import contextlib
import ctypes
import gzip
import json
import socket
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

sys.path.append(str(Path(__file__).parent.parent))
from avro_file import encode  # noqa: E402

Json = dict[str, Any]

BROKERS = 3
GZIP, TRANSACTION_MARKER = 0x01, 0x30
PRODUCE = 0

rdkafka = ctypes.CDLL("librdkafka.so.1")
for maker in rdkafka.rd_kafka_conf_new, rdkafka.rd_kafka_new, rdkafka.rd_kafka_mock_cluster_new:
    maker.restype = ctypes.c_void_p
rdkafka.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
isal = ctypes.CDLL("libisal.so.2")


def crc32c(data: bytes) -> int:
    return int(~isal.crc32_iscsi(data, len(data), -1) & 0xFFFFFFFF)


def field(value: Any) -> bytes:
    """A key, value or header: null, text, a size of filler, or pieces as for avro_file.py, perhaps after an id."""
    if value is None:
        return encode(-1)
    if isinstance(value, str):
        return encode(value)
    if "size" in value:
        return encode("x" * value["size"])
    data = struct.pack(">bI", 0, value["id"]) + encode(value["avro"]) if "id" in value else encode(value)
    return encode(len(data)) + data


def record(message: Json, offset: int) -> bytes:
    headers = message.get("headers", [])
    body = b"\0" + encode([message.get("ts", 0), offset]) + field(message.get("key")) + field(message.get("value"))
    body += encode(len(headers) // 2) + b"".join(map(field, headers))
    return encode(len(body)) + body


def batch(messages: list[Json], attributes: int) -> bytes:
    """Kafka's record batch. A message with `compacted` takes an offset, and is left out."""
    records = b"".join(record(message, i) for i, message in enumerate(messages) if "compacted" not in message)
    # The mock holds the count of records against the size, unless they are compressed. An empty batch must not be:
    # librdkafka aborts on that.
    if records and any("compacted" in message for message in messages):
        records, attributes = gzip.compress(records), attributes | GZIP
    checked = struct.pack(">hiqqqhii", attributes, len(messages) - 1, 0, 0, 1, 0, -1, len(messages)) + records
    checksum = crc32c(checked) ^ any("damaged" in message for message in messages)
    return struct.pack(">qiibI", 0, len(checked) + 9, 0, 2, checksum) + checked


class Cluster:
    def __init__(self) -> None:
        settings = ctypes.c_void_p(rdkafka.rd_kafka_conf_new())
        rdkafka.rd_kafka_conf_set(settings, b"log_level", b"3", None, 0)
        self.owner = ctypes.c_void_p(rdkafka.rd_kafka_new(0, settings, None, 0))
        self.anew()

    def anew(self) -> None:
        """Starts another cluster, since the mock can neither delete a topic nor add a partition."""
        self.handle = ctypes.c_void_p(rdkafka.rd_kafka_mock_cluster_new(self.owner, BROKERS))
        self.addresses = rdkafka.rd_kafka_mock_cluster_bootstraps(self.handle).decode()

    def topic(self, name: str, partitions: str) -> None:
        """Broker 1 leads partition 0, and so on in turn."""
        self._call("topic_create", name.encode(), int(partitions), BROKERS)
        for partition in range(int(partitions)):
            self.leader(name, str(partition), str(partition % BROKERS + 1))

    def leader(self, name: str, partition: str, broker: str) -> None:
        self._call("partition_set_leader", name.encode(), int(partition), int(broker))

    def down(self, broker: str = "-1") -> None:
        self._call("broker_set_down", int(broker))

    def up(self, broker: str = "-1") -> None:
        self._call("broker_set_up", int(broker))

    def topic_error(self, name: str, code: str) -> None:
        rdkafka.rd_kafka_mock_topic_set_error(self.handle, name.encode(), int(code))

    def request_errors(self, api_key: str, *codes: str) -> None:
        errors = (ctypes.c_int * len(codes))(*map(int, codes))
        rdkafka.rd_kafka_mock_push_request_errors_array(self.handle, int(api_key), ctypes.c_size_t(len(codes)), errors)

    def send(self, topic: str, path: str, batch_size: str = "100") -> None:
        """Each line of the file has a partition `p`; and `marker`, or any of `ts`, `key`, `value` and `headers`."""
        waiting: dict[int, list[Json]] = {}
        for line in Path(path).read_text().splitlines():
            message = json.loads(line)
            partition = message.get("p", 0)
            messages = waiting.setdefault(partition, [])
            if "marker" not in message:
                messages.append(message)
            if messages and ("marker" in message or len(messages) == int(batch_size)):
                self._produce(topic, partition, batch(waiting.pop(partition), 0))
            if "marker" in message:
                commit = {"key": {"hex": "00000001"}, "value": {"hex": "000000000000"}}
                self._produce(topic, partition, batch([commit], TRANSACTION_MARKER))
        for partition, messages in waiting.items():
            if messages:
                self._produce(topic, partition, batch(messages, 0))

    def _call(self, name: str, *arguments: Any) -> None:
        code = getattr(rdkafka, "rd_kafka_mock_" + name)(self.handle, *arguments)
        assert code == 0, (name, code)

    def _produce(self, topic: str, partition: int, records: bytes) -> None:
        name = struct.pack(">h", len(topic)) + topic.encode()
        request = struct.pack(">hhih", PRODUCE, 3, 1, -1) + struct.pack(">hhii", -1, 1, 1000, 1) + name
        request += struct.pack(">iii", 1, partition, len(records)) + records
        host, port = self.addresses.split(",")[partition % BROKERS].split(":")
        with socket.create_connection((host, int(port)), timeout=30) as connection:
            connection.sendall(struct.pack(">i", len(request)) + request)
            replies = connection.makefile("rb")
            reply = replies.read(struct.unpack(">i", replies.read(4))[0])
        code = struct.unpack_from(">h", reply, 16 + len(name))[0]
        assert code == 0, code


class Registry(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        status, body = self.answer(Path("registry"), unquote(urlsplit(self.path).path))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def answer(self, root: Path, path: str) -> tuple[int, bytes]:
        if (root / "status").exists():
            return int((root / "status").read_text()), b""
        if (root / "user").exists():
            expected = "Basic " + base64.b64encode((root / "user").read_bytes().strip()).decode()
            if self.headers["Authorization"] != expected:
                return 401, b'{"error_code": 401}'
        if not path.startswith(("/schemas/ids/", "/subjects/")):
            return 404, b'{"error_code": 404}'
        if not (root / path[1:]).is_file():
            return 404, b'{"error_code": 40403}'
        return 200, (root / path[1:]).read_bytes()

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The client may have been killed.
            super().handle()

    def log_message(self, *arguments: Any) -> None:
        with open("requests", "a") as log:
            print(self.path, file=log)


def main() -> None:
    cluster = Cluster()
    registry = ThreadingHTTPServer(("127.0.0.1", 0), Registry)
    threading.Thread(target=registry.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{registry.server_port}", flush=True)
    for line in sys.stdin:
        command, *arguments = line.split()
        getattr(cluster, command)(*arguments)
        print(cluster.addresses, flush=True)


if __name__ == "__main__":
    main()
