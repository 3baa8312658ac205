import subprocess
import sys

from gateway.http.routes import ROUTES
from tests.http.calls import operate, rank

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Half of the calls name things that exist, so that they get past the 404.
SETTINGS = """
[dictionaries]
leaderboards = { values = ["cup", "clubs", "global:daily", "cup:over"] }
boards = { values = ["cup", "clubs", "global"] }
players = { values = ["ada", "red"] }
matches = { values = ["final"] }

[parameters]
"path.leaderboard" = { dictionary = "leaderboards", probability = 0.7 }
"path.board" = { dictionary = "boards", probability = 0.7 }
"path.player_id" = { dictionary = "players", probability = 0.5 }
"path.match_id" = { dictionary = "matches", probability = 0.5 }
"""


def test_the_document_lists_every_route(stack):
    paths = stack.http.get("/openapi.json").json()["paths"]
    listed = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert listed == {(route.method, route.path) for route in ROUTES}


def test_an_empty_idempotency_key_is_no_key(stack):
    answers = [stack.admin.put(f"/v1/players/{player}/ban", headers={"Idempotency-Key": ""}) for player in "ab"]
    assert [answer.status_code for answer in answers] == [200, 200]


def test_schemathesis_finds_no_fault_and_no_departure_from_the_document(stack, tmp_path):
    full = {"points": 1.5, "name": "Ada", "country": "FR", "metadata": {"a": 1}, "group": "A", "team_id": "red"}
    rank(stack, {"ada": full, "bo": 1}, board="cup", match_id="final")
    rank(stack, {"ada": full}, board="cup", season="over")
    operate(stack, "POST", "/v1/leaderboards/cup:over/close")
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    for selection in ("--include-method=GET", "--exclude-method=GET"):  # the reads first, while there is data to read
        options = ["--checks", CHECKS, "--phases=fuzzing", "--max-examples=10", "--seed=1", "--no-shrink", selection]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{stack.url}/openapi.json", *options]
        key = ["--header", f"Authorization: Bearer {stack.admin_key}"]
        run = subprocess.run([*command, *key], cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
    assert "Traceback" not in stack.logs(1000)
    stack.wait_ready()
