import socket

import pytest

from rankcast.runtime.local import write_addresses


@pytest.fixture
def beside(stack, tmp_path):
    """Runs a command with nothing in its environment, in a folder where `serve` has left a key and an address."""

    def run(stored_url, *arguments):
        folder = tmp_path / ".rankcast"
        folder.mkdir(exist_ok=True)
        (folder / "admin.key").write_text(stack.admin_key + "\n")
        write_addresses(folder, {"RANKCAST_URL": stored_url})
        unset = {name: "" for name in stack.env if name.startswith("RANKCAST_")}
        return stack.cli(*arguments, env=unset, cwd=tmp_path)

    return run


@pytest.fixture
def silent_url():
    """A port that is ours, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_beside_a_local_serve_its_address_and_key_are_found(stack, beside, results, season, scores):
    done = beside(stack.url, "import", results("m,ada,1"), "--season", season)
    assert done.returncode == 0, done.stderr
    assert scores() == {"ada": 1}


def test_the_stored_key_is_not_sent_to_another_server_nor_when_declined(stack, beside, results, silent_url):
    path = results("m,ada,1")
    for done in (
        beside(silent_url, "import", path, "--url", stack.url),
        beside(stack.url, "import", path, "--key", ""),
    ):
        assert done.returncode == 1
        assert "RANKCAST_KEY" in done.stderr


def test_a_server_that_is_not_there_exits_1_and_is_named(stack, silent_url):
    done = stack.cli("export", "cup", "--url", silent_url)
    assert done.returncode == 1
    assert f"Cannot reach {silent_url}" in done.stderr


def test_a_copy_of_a_data_folder_does_not_reach_the_originals_server(stack, beside, tmp_path):
    (tmp_path / ".rankcast").mkdir()
    (tmp_path / ".rankcast" / "identity").write_text("0:0")
    done = beside(stack.url, "export", "cup")
    assert (done.returncode, "is a copy that has not been served yet" in done.stderr) == (2, True), done.stderr
