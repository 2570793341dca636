import pytest

from condor_health.checks import cvmfs
from condor_health.checks.cvmfs import Cvmfs
from condor_health.options import ConfigError


def test_failure_names_the_repository_and_is_no_device_fault(install):
    output = "Probing /cvmfs/a.example.org... OK\nProbing /cvmfs/b.example.org... Failed!\n"
    install("cvmfs_config", {"probe a.example.org b": output})
    result = Cvmfs(repositories=["/cvmfs/a.example.org/", "b"]).run()
    assert (result.status, result.nature) == ("fail", "other")
    assert result.message.startswith("no answer from /cvmfs/b.example.org: ")


def test_repository_left_out_of_the_answer_is_unknown():
    assert Cvmfs(repositories=["a", "b"]).judge("Probing /cvmfs/a... OK\n").status == "unknown"


@pytest.mark.parametrize("name", ["-x", "a b", "a,b", "a;b", "../a", ""])
def test_odd_name_is_refused(name):
    with pytest.raises(ConfigError, match="repository's name"):
        Cvmfs(repositories=[name])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('CVMFS_REPOSITORIES="a,b"', {"cvmfs": {"on_fail": "warn"}}),
        ("#CVMFS_REPOSITORIES=a", {}),
        ('CVMFS_REPOSITORIES=""', {}),
    ],
)
def test_turns_itself_on_as_a_warning_where_some_are_listed(
    install, tmp_path, monkeypatch, line, expected
):
    install("cvmfs_config", {})
    monkeypatch.setattr(cvmfs, "CONFIG", tmp_path)
    (tmp_path / "default.local").write_text(f"CVMFS_QUOTA_LIMIT=1\n{line}\n")
    assert Cvmfs.detect() == expected
