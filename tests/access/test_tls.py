import json
import ssl

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from gateway.http.routes import ROUTES
from tests.harness import eventually, free_port
from tests.harness.certificates import make_certificates
from tests.http.calls import assert_refused, bearer, fill, match, scores

TOP = "/v1/leaderboards/open/top"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("ours"))


@pytest.fixture(scope="module")
def strangers(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("theirs"))


@pytest.fixture(scope="module")
def ports(stack, files):
    """The public port and the report port."""
    report_port = free_port()
    tls = ["--tls-cert", files.cert, "--tls-key", files.key, "--client-ca", files.ca, "--report-port", report_port]
    stack.add("gateway", *tls).start()
    eventually(lambda: call(files, report_port, "GET", "/readyz", files).is_success, ignore=[httpx.TransportError])
    return stack.ports[-1], report_port


def trusting(files, identity=None):
    context = ssl.create_default_context(cafile=files.ca)
    if identity:
        context.load_cert_chain(identity.client_cert, identity.client_key)
    return context


def call(files, port, method, path, identity=None, **options):
    with httpx.Client(verify=trusting(files, identity), trust_env=False, timeout=20) as client:
        return client.request(method, f"https://127.0.0.1:{port}{path}", **options)


def test_the_public_port_speaks_only_tls_and_takes_no_reports(stack, files, ports):
    assert call(files, ports[0], "GET", TOP).status_code == 200
    assert call(files, ports[0], "GET", "/v1/status", headers=bearer(stack.admin_key)).status_code == 200
    with pytest.raises(httpx.TransportError):
        stack.http.get(f"http://127.0.0.1:{ports[0]}{TOP}")
    for route in [route for route in ROUTES if route.role == "report" and route.method != "GET"]:
        for key in (stack.report_key, stack.admin_key):
            answer = call(files, ports[0], route.method, fill(route), files, headers=bearer(key))
            assert_refused(answer, 403, "forbidden", "report port")


def test_the_report_port_needs_a_certificate_of_our_authority_and_a_key_too(stack, files, strangers, ports):
    def report(identity, **options):
        return call(files, ports[1], "POST", "/v1/scores?wait=true", identity, json=match({"ada": 1}), **options)

    for identity in (None, strangers):
        with pytest.raises((httpx.TransportError, ssl.SSLError)):
            report(identity, headers=bearer(stack.report_key))
    assert_refused(report(files), 401, "unauthorized")
    assert scores(report(files, headers=bearer(stack.report_key)).json()["standings"]) == [("ada", 1)]


def test_a_key_that_does_not_fit_is_refused_at_start(stack, files, strangers):
    run = stack.cli("gateway", "--port", free_port(), "--tls-cert", files.cert, "--tls-key", strangers.key)
    assert run.returncode == 2
    assert "the key must fit" in run.stderr


def test_push_and_draining_work_over_tls(stack, files):
    gateway = stack.add("gateway", "--tls-cert", files.cert, "--tls-key", files.key).start()
    port, path = stack.ports[-1], "/v1/leaderboards/open:tls/top"
    eventually(lambda: call(files, port, "GET", "/readyz").is_success)
    with connect(f"wss://127.0.0.1:{port}{path}", ssl=trusting(files), proxy=None) as screen:
        assert json.loads(screen.recv(10))["data"] == []
        call(files, port, "POST", "/v1/scores", json=match({"ada": 1}, season="tls"), headers=bearer(stack.report_key))
        assert scores(json.loads(screen.recv(10))["data"]) == [("ada", 1)]
        assert gateway.stop() == 0
        with pytest.raises(ConnectionClosed) as caught:
            screen.recv(10)
    assert caught.value.rcvd.code == 1012
    assert "Traceback" not in gateway.output
