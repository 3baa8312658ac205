"""Lets the scenarios use the Python client: a command on each line of input, an event on each line of output."""

import sys
import threading
from decimal import Decimal

import msgspec

from rankcast.client import Client, Refused, views


def emit(kind, value):
    sys.stdout.buffer.write(msgspec.json.encode({kind: value}) + b"\n")
    sys.stdout.buffer.flush()


def run(client, command):
    try:
        if command["do"] == "report":
            emit("value", client.report(command["match"], wait=command.get("wait", False)))
            return
        view = getattr(views, command["view"])(**command["with"])
        if command["do"] == "get":
            emit("value", client.send(view))
            return
        emit("value", None)
        for update in client.subscribe(view):
            emit("state" if update.status == "reconnecting" else "update", update)
    except Refused as error:
        emit("error", {"code": error.code, "message": error.message, "status": error.status})


def main():
    commands = map(msgspec.json.Decoder(float_hook=Decimal).decode, sys.stdin)
    options = next(commands)
    key = iter(options["tokens"]).__next__ if "tokens" in options else options.get("token")
    client = Client(options["url"], key)
    emit("value", None)
    for command in commands:
        threading.Thread(target=run, args=[client, command], daemon=True).start()


main()
