"""Decodes Avro single-object messages with fastavro, and prints them as a JSON array.

    read_messages.py SCHEMA.avsc < MESSAGES

Each line of input is one message in base64. Bytes are printed as {"base64": ...}, and times in ISO 8601.
"""

import base64
import io
import json
import sys
from datetime import datetime

from fastavro import schemaless_reader
from fastavro.schema import fingerprint, load_schema, to_parsing_canonical_form
from fastavro.types import AvroMessage, Schema

MARKER = b"\xc3\x01"


def decode(message: bytes, schema: Schema) -> AvroMessage:
    header = MARKER + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))
    stream = io.BytesIO(message)
    if (found := stream.read(len(header))) != header:
        raise ValueError(f"the message starts with {found.hex()}, but this schema's header is {header.hex()}")
    event = schemaless_reader(stream, schema)
    if rest := stream.read():
        raise ValueError(f"{len(rest)} bytes follow the event")
    return event


def spell(value: bytes | datetime) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return {"base64": base64.b64encode(value).decode()}


def main() -> None:
    schema = load_schema(sys.argv[1])
    json.dump([decode(base64.b64decode(line), schema) for line in sys.stdin], sys.stdout, default=spell)


if __name__ == "__main__":
    main()
