import pytest

from rltui.findings import InputError
from rltui.hosts.local import LocalHost
from rltui.trainers.source import ReleaseTable, find_source, load_table, name_releases, release_for, requested_release
from rltui.trainers.trainer import SourceSearch

RELEASES = ["0.2", "0.3.0.post1", "0.4.0", "0.4.1", "0.10.0"]


@pytest.mark.parametrize(
    ("version", "release"),
    [
        ("0.3", "0.3.0.post1"),
        ("v0.4.1", "0.4.1"),
        ("0.9.dev", "0.4.1"),
        ("2.0", "0.10.0"),
        ("0.1", None),
        ("main", None),
    ],
)
def test_a_version_gets_the_newest_release_that_is_not_newer(version, release):
    assert release_for(version, RELEASES) == release


def test_a_request_for_no_release_lists_the_range():
    with pytest.raises(InputError, match=r"0\.2 to 0\.10\.0"):
        requested_release("verl", "0.1", RELEASES)


def test_neighbouring_releases_are_named_as_a_range():
    assert name_releases(["0.4.0", "0.2", "0.3.0.post1", "0.10.0"], RELEASES) == "0.2 to 0.4.0, 0.10.0"


def test_a_table_gives_back_each_releases_values_with_their_types(tmp_path):
    by_release = {"1.0": {"a": 0, "b": [1]}, "1.1": {"a": False}, "1.2": {"a": False, "b": [1]}}
    ReleaseTable.of(by_release).write(tmp_path / "table.json")
    table = load_table(tmp_path / "table.json")
    assert repr({release: table.at(release) for release in table.releases}) == repr(by_release)
    assert table.releases_with("b") == ["1.0", "1.2"]


def test_source_is_read_from_the_first_folder_that_has_it_however_it_was_saved(tmp_path):
    package = tmp_path / "site-packages/trainer"
    package.mkdir(parents=True)
    (package / "main.py").write_bytes(b"\xef\xbb\xbfa = 1\r\n")
    tree = find_source(SourceSearch(LocalHost(), (str(tmp_path), str(package.parent))), "trainer/main.py")
    assert (tree.kind, tree.read("trainer/main.py"), tree.read("trainer/absent.py")) == ("installed", "a = 1\n", None)
