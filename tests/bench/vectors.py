"""The public test vectors of RFC 8785, DSSE and RFC 6962, in DATA/vectors."""

import json
import struct
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from harness import PROGRAM, probe
from metrics import print_header, print_row


def canonical(folder: Path) -> list[bool]:
    inputs = sorted(folder.glob("input/*.json"))
    lines = b"".join(path.read_bytes().replace(b"\n", b" ") + b"\n" for path in inputs)
    said = subprocess.run(
        [PROGRAM.with_name("evigate_probe"), "canonical"], input=lines, capture_output=True, check=True
    ).stdout
    return [
        json.loads(line).encode() == (folder / "output" / path.name).read_bytes()
        for line, path in zip(said.splitlines(), inputs, strict=True)
    ]


def numbers(folder: Path) -> list[bool]:
    rows = [line.split(",") for path in folder.glob("es6-numbers*.txt") for line in path.read_text().split()]
    found = probe(["canonical"], [struct.unpack(">d", bytes.fromhex(bits.zfill(16)))[0] for bits, _ in rows])
    return [ours == expected for ours, (_, expected) in zip(found, rows, strict=True)]


def envelope(folder: Path) -> list[bool]:
    """The vector is signed with ECDSA, which we do not use, so its signature is held to our encoding."""
    vector = json.loads((folder / "hello-world.json").read_text())
    (encoded,) = probe(["vector"], [vector["envelope"]])
    signature = b64decode(vector["envelope"]["signatures"][0]["sig"])
    key = ec.EllipticCurvePublicNumbers(
        *(int(vector["public_key_decimal"][axis]) for axis in "xy"), ec.SECP256R1()
    ).public_key()
    key.verify(
        utils.encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:])),
        encoded.encode(),
        ec.ECDSA(hashes.SHA256()),
    )
    return [encoded == vector["pae"]]


def roots(folder: Path) -> list[bool]:
    vector = json.loads((folder / "roots.json").read_text())
    leaves = [b64encode(bytes.fromhex(leaf)).decode() for leaf in vector["leaves_hex"]]
    found = probe(["vector"], [{"leaves": leaves[:size]} for size in range(len(vector["root_hex_by_size"]))])
    return [ours == expected for ours, expected in zip(found, vector["root_hex_by_size"], strict=True)]


def proofs(path: Path) -> list[bool]:
    rows = json.loads(path.read_text())
    return [holds != row["wantErr"] for holds, row in zip(probe(["vector"], rows), rows, strict=True)]


def report(data: Path) -> None:
    folder = data / "vectors" if (data / "vectors").is_dir() else data
    results = {
        "RFC 8785 documents": canonical(folder / "jcs"),
        "RFC 8785 numbers": numbers(folder / "jcs"),
        "DSSE": envelope(folder / "dsse"),
        "RFC 6962 roots": roots(folder / "rfc6962"),
        "RFC 6962 inclusion": proofs(folder / "rfc6962/inclusion.json"),
        "RFC 6962 consistency": proofs(folder / "rfc6962/consistency.json"),
    }
    print_header("vectors", "passed", "of")
    for name, passes in results.items():
        print_row(name, sum(passes), len(passes))
    if not all(passes and all(passes) for passes in results.values()):
        raise SystemExit(1)
