"""A throw-away certificate authority, with a server's and a client's certificate."""

from pathlib import Path
from typing import NamedTuple

import trustme
from cryptography.hazmat.primitives import serialization


class Certificates(NamedTuple):
    ca: Path
    cert: Path
    key: Path
    client_cert: Path
    client_key: Path


def make_certificates(folder):
    files = Certificates(*(folder / f"{name}.pem" for name in Certificates._fields))
    authority = trustme.CA()
    authority.cert_pem.write_to_path(files.ca)
    for cert, key, names in (
        (files.cert, files.key, ["127.0.0.1", "localhost"]),
        (files.client_cert, files.client_key, ["game.example"]),
    ):
        issued = authority.issue_cert(*names)
        issued.cert_chain_pems[0].write_to_path(cert)
        private = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        pkcs8 = serialization.PrivateFormat.PKCS8  # the only form that Kafka reads
        key.write_bytes(private.private_bytes(serialization.Encoding.PEM, pkcs8, serialization.NoEncryption()))
    return files
