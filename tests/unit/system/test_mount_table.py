import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.system.mounts import Mount, parse_table, resolve
from samples import samples


@pytest.mark.parametrize(
    "line",
    [
        "/dev/sdb /data xfs defaults 0 0\n",
        "  /dev/sdb\t/data/ \txfs\tdefaults\t0\t2\r\n\r\n",
        "# old\n#/dev/sda /data ext4 defaults\n/dev/sdb /data xfs defaults 0 0 # new",
        "/dev/sdb /data xfs defaults # new disk",
        "/dev/sdb /data xfs defaults 0 # new disk",
        "/dev/sdb /data xfs defaults 0 0# new disk",
        "/dev/sdb //data xfs",
        "bug\nsee /usr/share for more on this\n/dev/sdb /data xfs defaults 0",
        "/dev/sda /data ext4 ro\n/dev/sdb /data xfs defaults",
    ],
)
def test_fstab_reads_the_same_however_it_is_typed(line):
    assert parse_table(line) == {"/data": Mount("/dev/sdb", "/data", "xfs", "defaults")}


def test_commas_in_a_quoted_option_stay_in_it():
    mount = parse_table('tmpfs /x tmpfs rw,context="a:b,ro,c",size=1k 0 0')["/x"]
    assert mount.options == ["rw", 'context="a:b,ro,c"', "size=1k"]


@given(st.binary(min_size=1).filter(lambda name: b"/" not in name and name.strip(b".")))
def test_any_name_survives_the_kernels_escaping(name):
    escaped = b"".join(b"\\%03o" % byte if byte in b" \t\n\\" else bytes([byte]) for byte in name)
    table = parse_table(os.fsdecode(b"tmpfs /" + escaped + b" tmpfs rw 0 0\n"))
    assert list(table) == ["/" + os.fsdecode(name)]


@given(st.text(alphabet='/ \t\n\r\\#"0147a,'))
def test_any_text_gives_only_absolute_mount_points(text):
    assert all(path.startswith("/") for path in parse_table(text))


def test_links_are_followed_but_never_into_a_network_mount(tmp_path):
    (tmp_path / "share").mkdir()
    (tmp_path / "share/link").symlink_to("/elsewhere")
    (tmp_path / "short").symlink_to("share")
    table = parse_table(f"files:/x {tmp_path}/share nfs rw 0 0")
    assert resolve(f"{tmp_path}/short/link", table) == f"{tmp_path}/share/link"
    assert resolve(f"{tmp_path}/short/link", {}) == "/elsewhere"


@pytest.mark.parametrize(("path", "status"), samples("mounts"))
def test_real_mount_tables_show_whether_the_root_has_failed(path, status):
    root = parse_table(path.read_text())["/"]
    assert (root.read_only or root.has_failed) == (status == "fail")


@pytest.mark.parametrize(("path", "status"), samples("fstab"))
def test_real_fstabs_have_a_local_root(path, status):
    assert not parse_table(path.read_text())["/"].network


@pytest.mark.parametrize(
    ("options", "read_only", "has_failed"),
    [
        ("rw,errors=remount-ro", False, False),
        ("ro,noatime", True, False),
        ("rw,noatime,emergency_ro", False, True),
        ("rw,shutdown", False, True),
    ],
)
def test_the_root_on_top_shows_whether_it_has_failed(options, read_only, has_failed):
    root = parse_table(f"early / rootfs rw 0 0\n/dev/vdq2 / ext4 {options} 0 0\n")["/"]
    assert (root.read_only, root.has_failed, root.network) == (read_only, has_failed, False)
