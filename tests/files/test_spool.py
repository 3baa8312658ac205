import tracemalloc
from contextlib import closing

from boards.reports.bodies import MAX_REQUEST_BYTES, parse_report
from files.check import Check
from files.layout import Layout
from files.spool import Spool, chunks, reports
from files.tables import Source
from rankcast.client.calls import encode
from rankcast.runtime.config_file import load_boards


def requests(path):
    with closing(Spool()) as spool:
        Check(Source(path), load_boards(None)["global"], Layout()).run(spool, lambda rows: None)
        yield from (encode(reports(chunk)) for chunk in chunks(spool.parts()))


def test_the_widest_rows_go_in_requests_that_the_server_takes(tmp_path):
    path = tmp_path / "results.csv"
    id_, name, avatar = "\\" * 120, "\\" * 256, "\\" * 1024
    row = f'{name},{avatar},{id_},{id_},{name},"{{""a"":""{"x" * 1000}""}}"'
    lines = (f"m,{id_}{n},1,{row}\n" for n in range(500))
    path.write_text("match_id,player_id,points,name,avatar,group,team_id,team_name,metadata\n" + "".join(lines))
    bodies = list(requests(path))
    assert max(map(len, bodies)) <= MAX_REQUEST_BYTES
    sent = [result.player_id for body in bodies for match in parse_report(body) for result in match.results]
    assert sent == [f"{id_}{n}" for n in range(500)]


def test_what_python_holds_does_not_grow_with_the_file(tmp_path):
    def peak(rows):
        path = tmp_path / "results.csv"
        path.write_text("match_id,player_id,points\n" + "".join(f"m{n // 4},p{n},{n % 50}\n" for n in range(rows)))
        tracemalloc.start()
        try:
            assert sum(body.count(b"player_id") for body in requests(path)) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(40_000) < 1.5 * peak(8_000)
