from contextlib import closing

import pytest

from rankcast.client import Match, Result, Unreachable, views
from tests.harness import free_port
from tests.harness.certificates import make_certificates


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def urls(stack, pems):
    """The public and the report address of one more gateway."""
    report_port = free_port()
    tls = ["--tls-cert", pems.cert, "--tls-key", pems.key, "--client-ca", pems.ca]
    gateway = stack.add("gateway", *tls, "--report-port", report_port)
    port = stack.ports.pop()
    gateway.start()
    yield f"https://127.0.0.1:{port}", f"https://127.0.0.1:{report_port}"
    gateway.stop()


def test_reports_go_over_mutual_tls_and_pushes_over_tls(stack, connect, urls, pems, season):
    game = connect(urls[1], stack.report_key, ca=pems.ca, cert=pems.client_cert, cert_key=pems.client_key)
    game.report(Match(season, [Result("a", 1)], "cup", season), wait=True)
    with closing(connect(urls[0], ca=pems.ca).subscribe(views.top(f"cup:{season}"))) as updates:
        assert next(updates).data[0].player_id == "a"


def test_an_untrusted_server_is_not_tried_again(connect, urls):
    client = connect(urls[0], retry_for=3600)
    for call in (client.boards, lambda: next(client.subscribe(views.top("cup")))):
        with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            call()


def test_import_works_over_mutual_tls_and_not_without_a_certificate(stack, urls, pems, season, tmp_path):
    path = tmp_path / "results.csv"
    path.write_text(f"match_id,player_id,points\n{season},a,1\n")
    command = ["import", path, "--board", "cup", "--season", season, "--url", urls[1], "--ca", pems.ca]
    assert stack.cli(*command).returncode == 1
    for outcome in ("all new", "nothing new"):
        done = stack.cli(*command, "--cert", pems.client_cert, "--cert-key", pems.client_key)
        assert (done.returncode, outcome in done.stdout) == (0, True), done.stderr
