import pytest

from boards.definitions.parsing import parse_boards
from files.spreadsheet import disarm, original_text, to_csv


def lines(body, **rules):
    return to_csv(parse_boards({"cup": rules})["cup"], body.encode()).decode().splitlines()


def test_metadata_is_its_text_and_a_null_tie_breaker_is_an_empty_cell():
    row = '"rank":1,"player_id":"a","name":"A","score":1e2,"tie_breakers":[null,-2]'
    body = f'[{{{row},"metadata":{{"n":1e-99999999999999999999}}}}]'
    assert lines(body, tie_breakers=["-place:min", "wins"]) == [
        "rank,player_id,name,score,place,wins,country,group,team_id,avatar,metadata",
        '1,a,A,100,,-2,,,,,"{""n"":1e-99999999999999999999}"',
    ]


@pytest.mark.parametrize("text", ["=1+1", " @a", "-x-", "\uff1d1", "'=1", "''+", "'t Hooft", "Ada"])
def test_disarmed_text_is_no_formula_and_reads_back_the_same(text):
    assert disarm(text).lstrip(" ")[0] not in "=+-@\uff1d"
    assert original_text(disarm(text)) == text
