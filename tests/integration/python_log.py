"""A receipt log written from docs/receipt-formats.md alone, with rfc8785, cryptography and sqlite3."""

import hashlib
import hmac
import os
import sqlite3
import struct
import time
from base64 import b64encode

import rfc8785


def sha256(data):
    return hashlib.sha256(data).digest()


def keyed(key, label, value):
    message = b"".join(struct.pack(">Q", len(field)) + field for field in (label.encode(), value.encode()))
    return "hmac-sha256:" + hmac.digest(key, message, "sha256").hex()


def seal(receipt, field):
    """The id, and the canonical form."""
    name = "sha256:" + sha256(rfc8785.dumps({key: value for key, value in receipt.items() if key != field})).hex()
    return name, rfc8785.dumps(receipt | {field: name})


def signed_bytes(receipt):
    statement = (
        b'{"_type":"https://in-toto.io/Statement/v1","predicate":%s,"predicateType":"urn:evigate:receipt",' % receipt
    )
    statement += b'"subject":[{"digest":{"sha256":"%s"},"name":"receipt.json"}]}' % sha256(receipt).hex().encode()
    return b"DSSEv1 28 application/vnd.in-toto+json %d %s" % (len(statement), statement)


class PythonLog:
    """Appends to a store that Evigate made."""

    def __init__(self, folder, key):
        self.key, self.database = key, sqlite3.connect(folder / "receipts.db", isolation_level=None)
        self.database.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        self.origin, size, *_ = self.database.execute("SELECT checkpoint FROM head").fetchone()[0].split("\n")
        self.size, self.peaks, end = int(size), [], 0
        for level in reversed(range(64)):
            if self.size >> level & 1:
                end += 1 << level
                (nodes,) = self.database.execute("SELECT nodes FROM log WHERE position = ?", (end - 1,)).fetchone()
                self.peaks.append(nodes[32 * level : 32 * level + 32])

    def add(self, generation, context, authorization):
        context_id, context = seal(context, "compiler_receipt_id")
        authorization_id, authorization = seal(authorization, "authorization_receipt_id")
        generation["context"]["compiler_receipt_id"] = context_id
        generation["authorization"]["authorization_receipt_id"] = authorization_id
        name, receipt = seal(generation, "generation_receipt_id")
        salt, now = os.urandom(32), int(time.time())
        commitment = sha256(struct.pack(">Q", 32) + salt + name.encode())
        nodes, size = [sha256(b"\0" + struct.pack(">Q", now) + commitment)], self.size
        while size % 2:
            nodes.append(sha256(b"\1" + self.peaks.pop() + nodes[-1]))
            size //= 2
        self.peaks.append(nodes[-1])
        self.database.execute("INSERT INTO log VALUES (?, ?, ?, ?)", (self.size, now, commitment, b"".join(nodes)))
        body = (
            self.size,
            name,
            salt,
            self.key.sign(signed_bytes(receipt)),
            receipt.decode(),
            context.decode(),
            authorization.decode(),
        )
        self.database.execute("INSERT INTO bodies VALUES (?, ?, ?, ?, ?, ?, ?)", body)
        self.size += 1

    def append(self, cases):
        self.database.execute("BEGIN IMMEDIATE")
        for receipts in cases:
            self.add(*receipts)
        root = self.peaks[-1]
        for peak in reversed(self.peaks[:-1]):
            root = sha256(b"\1" + peak + root)
        body = f"{self.origin}\n{self.size}\n{b64encode(root).decode()}\n"
        hint = sha256(self.origin.encode() + b"\n\1" + self.key.public_key().public_bytes_raw())[:4]
        note = f"{body}\n— {self.origin} {b64encode(hint + self.key.sign(body.encode())).decode()}\n"
        self.database.execute("UPDATE head SET checkpoint = ?", (note,))
        self.database.execute("COMMIT")
