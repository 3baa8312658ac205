import subprocess

import pytest

from boards.errors import ConfigError
from rankcast.runtime.config_file import load_boards
from rankcast.runtime.process import rankcast_command
from rankcast.runtime.settings import read_settings
from tests.harness.stack import clean_environment


@pytest.fixture
def file(tmp_path):
    return tmp_path / "rankcast.toml"


def complaint(file, content):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ConfigError) as caught:
        load_boards(file)
    assert str(caught.value).startswith(f"{file}: ")
    return str(caught.value).removeprefix(f"{file}: ")


@pytest.mark.parametrize(
    ("lines", "fix"),
    [
        ('window = ["daily"]', "did you mean `windows`"),
        ("colour = 1", "the keys are title, windows"),
        ('name = "x"', "unknown key"),
        ('windows = ["yearly"]', "monthly, weekly, daily, all-time, named"),
        ('windows = "daily"', "array"),
        ("windows = []", ">= 1"),
        ('windows = ["daily", "daily"]', "remove one"),
        ('season = "daily"\nwindows = ["named"]', "a name"),
        ("season = 2026", "str"),
        ('timezone = "Paris"', "Europe/Paris"),
        ('timezone = "localtime"', "IANA"),
        ('scoring = "max"', "sum, best, latest"),
        ('order = "desc"', "highest, lowest"),
        ('ties = "first"', "earliest, shared, dense"),
        ("decimals = 7", "<= 6"),
        ('tie_breakers = ["kills:avg"]', "kills:max"),
        ('tie_breakers = ["a", "-a"]', "remove one"),
        (f"tie_breakers = {[f't{number}' for number in range(33)]}", "<= 32"),
        ('split_by = ["region"]', "country, group, team_id"),
        ("min_points = 0.5", "raise `decimals`"),
        ("min_points = 10\nmax_points = 5", "not be above max_points"),
        ("max_points = inf", "finite"),
        ("max_points = 1e30", "too large"),
        ("max_total = 0", "above 0"),
        ("review_above = nan", "finite"),
        ('approximate_beyond = 10\nties = "dense"', 'ties = "shared"'),
        ("delay = 1801", "<= 1800"),
        ('delay = "30s"', "int"),
        ('private = "yes"', "bool"),
        ('teams_of = "missing"', "another board"),
        ('teams_of = "cup"', "another board"),
        ('delay = 5\nteams_of = "main"', "remove this key"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_rule_names_the_file_the_key_and_the_fix(file, lines, fix):
    message = complaint(file, f"[boards.main]\n[boards.cup]\n{lines}\n")
    assert message.startswith(f"boards.cup.{lines.split()[0]}: ")
    assert fix in message


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        ("", "[boards.global]"),
        ('[boards]\ntitle = "x"', "[boards.global]"),
        ("[[boards]]", "[boards.global]"),
        ("[board.cup]", "did you mean `boards`"),
        ('[boards."a:b"]', "letters, digits"),
        ("[boards.daily]", "not after a window"),
        ("[boards.cup]\ntitle = Cup", "line 2"),
        ("[boards.cup]\n[boards.cup]", "line 2"),
        ("[boards.cup]".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_file_of_the_wrong_shape_says_how_to_write_it(file, content, fix):
    assert fix in complaint(file, content)


def test_a_missing_file_is_named(file):
    with pytest.raises(ConfigError, match=r"rankcast\.toml: No such file"):
        load_boards(file)


def test_a_file_saved_on_windows_reads_the_same(file):
    text = '[boards.cup]\ntitle = "Coupe d\'été"\ndecimals = 1\nmax_points = 99.9\n'
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    (cup,) = load_boards(file).values()
    assert (cup.name, cup.title, cup.point_range) == ("cup", "Coupe d'été", (0, 999))


def test_without_a_file_there_is_one_board():
    (board,) = load_boards(None).values()
    assert (board.name, board.split_by) == ("global", ("country",))
    assert board.windows == ("monthly", "weekly", "daily", "all-time")


def test_a_team_board_inherits_rules_delay_and_privacy_but_no_splits(file):
    rules = 'order = "lowest"\ndelay = 30\nprivate = true\nsplit_by = ["group"]\ntitle = "Cup"'
    file.write_text(f'[boards.cup]\n{rules}\n[boards.clubs]\nteams_of = "cup"')
    clubs = load_boards(file)["clubs"]
    assert (clubs.order, clubs.delay, clubs.private, clubs.split_by, clubs.title) == ("lowest", 30, True, (), "clubs")


@pytest.mark.parametrize(
    ("name", "value"), [("PARTITIONS", "0"), ("KAFKA_SASL", "plain"), ("PUSH_INTERVAL_SECONDS", "fast")]
)
def test_a_wrong_variable_is_named(name, value):
    with pytest.raises(ConfigError, match=f"RANKCAST_{name}"):
        read_settings({f"RANKCAST_{name}": value})


@pytest.mark.parametrize(
    ("config", "arguments", "variables", "words"),
    [
        ("dealy = 3", [], {}, "rankcast.toml: boards.cup.dealy: unknown key; did you mean `delay`?"),
        ("", [], {}, "RANKCAST_REDIS_URL is not set"),
        ("", [], {"RANKCAST_TOKEN_SECRET": "hunter2"}, "RANKCAST_TOKEN_SECRET must be at least 32"),
        ("", [], {"RANKCAST_REPORT_KEY": "a,hunter2", "RANKCAST_ADMIN_KEY": "hunter2"}, "must differ"),
        ("", ["--report-port", "1"], {}, "--client-ca and --report-port go together"),
    ],
)
def test_a_role_that_is_set_up_wrongly_exits_2_with_the_cause(file, config, arguments, variables, words):
    file.write_text(f"[boards.cup]\n{config}")
    role = ["worker", "ledger"] if config else ["gateway"]
    command, env = rankcast_command(*role, *arguments), clean_environment() | variables
    run = subprocess.run(command, cwd=file.parent, env=env, capture_output=True, text=True, timeout=60)
    assert run.returncode == 2
    assert words in run.stderr
    assert "Traceback" not in run.stderr
    assert "hunter2" not in run.stderr
