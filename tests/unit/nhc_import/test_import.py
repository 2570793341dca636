import json
import re
import subprocess
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from condor_health.checks.nhc.conf import read_conf
from condor_health.checks.nhc.shell import (
    defines_names,
    files_run,
    literal_words,
    required_commands,
)
from condor_health.commands._main import main
from condor_health.config.file import parse_config
from condor_health.nhc_import.importer import translate
from condor_health.nhc_import.inventory import LAYER, inventory_yaml, scalar
from condor_health.nhc_import.translations import TRANSLATORS
from condor_health.options import ConfigError
from samples import samples


class Loader(yaml.SafeLoader):
    pass


Loader.add_constructor("!unsafe", lambda loader, node: loader.construct_scalar(node))


@pytest.fixture(scope="module")
def conf(tmp_path_factory):
    path = tmp_path_factory.mktemp("import") / "nhc.conf"

    def write(*lines):
        path.write_text("\n".join(lines))
        return str(path)

    return write


def imported(path):
    checks = yaml.load(inventory_yaml(translate(path)), Loader)[LAYER]
    parse_config({"version": 1, "checks": checks})
    return checks


@pytest.mark.parametrize(("path", "_"), samples("nhc-conf"))
def test_real_configs_import_and_validate(path, _, tmp_path, capsys):
    status = main(["import-nhc", str(path)])
    output, errors = capsys.readouterr()
    if "other-syntax" in path.name:
        assert (status, output) == (3, "")
        assert re.search(r"line 1 .*interface ib0", errors)
        return
    checks = yaml.safe_load(output)[LAYER]
    (tmp_path / "config.json").write_text(json.dumps({"version": 1, "checks": checks}))
    assert main(["validate", str(tmp_path / "config.json")]) == 0
    kept = checks.get("nhc", {}).get("lines", [])
    for line in read_conf(str(path)):
        assert f"line {line.number}: {line}" in output
        function = line.command.split()[0]
        restarts = function == "check_ps_service" and re.search(r" -[rS] ", line.command)
        if restarts or (function.startswith("check_") and function not in TRANSLATORS):
            assert str(line) in kept
        elif function.startswith(("check_fs_", "check_hw_", "check_ps_")):
            assert str(line) not in kept


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("check_fs_mount_rw /home srv:/h nfs", {"source": "srv:/h", "fstype": "/^nfs$/"}),
        ("check_fs_mount -o *hard* -F /home", {"path": "/home", "mount_options": ["*hard*"]}),
        ("check_fs_free /tmp 128", {"min_free": "128K", "if_mounted": True, "on_fail": "close"}),
        ("check_fs_used / 98%", {"max_used_percent": 98}),
        ("check_fs_ifree / 1k # plenty", {"min_free_inodes": 1000, "min_free_percent": 0}),
        ("check_fs_size /tmp '' 4g", {"min_size": None, "max_size": "4G"}),
        ("check_hw_physmem 32gb 32GB 1G", {"total_memory": ["31G", "33G"], "tolerance": 0}),
        ("check_hw_cpuinfo '' 8", {"sockets": None, "cores": 8}),
        ("check_hw_ib 40 mlx4_0:2", {"port": "mlx4_0:2", "min_rate": 40, "max_rate": 40}),
        ("check_ps_loadavg '' 30", {"max_1m": None, "max_5m": 30}),
        ("check_ps_service -d rsyslogd rsyslog", {"command": "*rsyslogd", "user": "*"}),
        ("check_ps_daemon sshd root", {"command_line": "*sshd*", "user": "root"}),
        ("check_file_test -d -k /tmp", {"kind": "directory", "mode_includes": "1000"}),
        ("check_file_stat -m 0666 -t 1 -T 3 /dev/null", {"mode": "0666", "device": "1:3"}),
        ("check_file_contents /etc/x 'a b' '!/c/'", {"lines": ["a b", "!/c/"]}),
        ("check_cmd_status -t 1 -r 1 selinuxenabled", {"exit_status": 1, "timeout": 1}),
        ("check_cmd_output -m on -e 'uname -r'", {"argv": ["uname", "-r"], "lines": ["on"]}),
        ("check_fs_mount_ro /opt", {"mount_options": ["ro"], "fstype": "*"}),
        ("check_fs_mount -t '!nfs' -f /opt", {"fstype": "!/^nfs$/"}),
        ("check_fs_mount -o '!/(^|,)sync(,|$)/' /opt", {"mount_options": ["!/(^|,)sync(,|$)/"]}),
        ("check_fs_used /opt 700kB", {"max_used": "700K"}),
        ("check_fs_size /opt 3072G", {"min_size": "3T", "max_size": None}),
        ("check_fs_ifree /opt 7%", {"min_free_inodes_percent": 7}),
        ("check_fs_iused /opt 2m", {"max_used_inodes": 2_000_000}),
        ("check_fs_iused /opt 70%", {"max_used_inodes_percent": 70}),
        ("check_fs_inodes /opt 3k 4k", {"min_inodes": 3000, "max_inodes": 4000}),
        ("check_hw_swap 0 6g 4%", {"total_swap": ["0K", "6G"], "tolerance": 4}),
        ("check_hw_mem 5g 2TB", {"total_memory_and_swap": ["5G", "2T"]}),
        ("check_hw_physmem_free 700MB", {"min_free_memory": "700M", "all_caches_free": True}),
        ("check_hw_swap_free 3G", {"min_free_swap": "3G", "all_caches_free": None}),
        ("check_hw_mem_free 3072m", {"min_free_memory_and_swap": "3G", "all_caches_free": True}),
        ("check_hw_ib 200", {"port": None, "min_rate": 200, "max_rate": 200}),
        ("check_ps_service -f -m '/^labd -x/' lab", {"command_line": "/^labd -x/"}),
        ("check_ps_service -u lab labd", {"user": "lab", "effective_user": True}),
        ("check_file_test -f -w -s /opt/x", {"read_write": True, "min_size": 1, "kind": "file"}),
        ("check_file_test -L /opt/x", {"kind": "link", "mode_includes": None}),
        ("check_file_stat -U lab -n 600 /opt/x", {"owner": "lab", "max_age": 600}),
        ("check_file_contents /opt/x '!*bad*'", {"lines": ["!*bad*"]}),
    ],
)
def test_line_becomes_a_native_check(conf, command, expected):
    (check,) = imported(conf(f"* || {command}")).values()
    assert {key: check.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["* || check_ps_service -r crond"],
        ["* || check_ps_service -0 crond"],
        ["* || check_ps_service -u '!root' sshd"],
        ["* || check_fs_mount -r -f /home"],
        ["* || check_fs_mount -o rw -f /home"],
        ["* || check_fs_free /tmp/ 3%"],
        ["* || check_fs_free /tmp 1.5G"],
        ["* || check_fs_free /tmp 300%"],
        ["* || check_fs_free $SCRATCH 3%"],
        ["* || check_hw_eth eth0 || check_hw_eth eno1"],
        ["* || check_hw_eth eth*"],
        ["* || check_ps_loadavg $((2*HW_CORES))"],
        ["* || check_file_stat -m 644 /etc/passwd"],
        ["* || check_file_contents /etc/shadow root:*"],
        ["* || check_cmd_output -m '!/error/' dmesg"],
        ["* || check_cmd_status -r 0 'uname -m'"],
        ["* || check_file_stat -u 7 -U lab /opt/x"],
        ["* || check_fs_mount -t xfs -t ext4 -f /opt"],
        ["* || check_hw_ib 200 mlx5_3"],
        ["* || check_ps_daemon labd 7"],
        ["* || export DF_FLAGS=-Tki", "* || check_fs_free /opt 7%"],
        ["* || export DF_FLAGS=-h", "* || check_fs_free /opt 7%"],
        ["@gpu@ || check_hw_eth eth0"],
        ["{n[1-3,5]} || check_hw_eth eth0"],
        ["* || export DF_CMD=/opt/df", "* || check_fs_free / 3%"],
        ["* || PATH=/opt/bin", "* || check_cmd_status -r 0 lsmod"],
        ["* || test -e /busy && exit 0", "* || check_hw_eth eth0"],
        ["login* || nhcmain_finish", "* || check_hw_eth eth0"],
        ["login* || if true; then exec true; fi", "* || check_hw_eth eth0"],
        ["* || check_x '{{ 1 }}' ${#A[@]}"],
    ],
    ids=str,
)
def test_line_with_no_exact_equivalent_stays_and_is_listed(conf, lines):
    path = conf(*lines)
    assert imported(path) == {"nhc": {"type": "nhc", "lines": lines}}
    assert f"#   line {len(lines)}: {lines[-1]}  (" in inventory_yaml(translate(path))


def test_df_for_local_volumes_is_noted_and_its_setting_is_not_needed(conf):
    path = conf("* || export DF_FLAGS='-Tkl'", "* || check_fs_free /opt 7%")
    (check,) = imported(path).values()
    assert (check["min_free_percent"], "on_fail" in check) == (7, False)
    text = inventory_yaml(translate(path))
    assert "line 2: df -l skipped network volumes" in text
    assert re.search(r"These are not needed.*\n#   line 1: ", text)


def test_the_command_prints_checks_that_validate(conf, tmp_path, capsys):
    path = conf("# Ours", "", " *  ||  check_fs_free /opt 7%", "gpu* || check_lab_licence 3")
    assert main(["import-nhc", path]) == 0
    checks = yaml.safe_load(capsys.readouterr().out)[LAYER]
    assert [check["type"] for check in checks.values()] == ["disk_free", "nhc"]
    assert checks["nhc"]["lines"] == ["gpu* || check_lab_licence 3"]
    (tmp_path / "config.json").write_text(json.dumps({"version": 1, "checks": checks}))
    assert main(["validate", str(tmp_path / "config.json")]) == 0
    assert "is valid; enabled checks: 2" in capsys.readouterr().out


def test_the_command_refuses_another_programs_config_and_names_the_line(conf, capsys):
    assert main(["import-nhc", conf("# Not NHC's", "volume /opt 7")]) == 3
    output, errors = capsys.readouterr()
    assert output == ""
    assert re.search(r"line 2 .*volume /opt 7", errors)


def test_masks_are_kept_and_equal_lines_share_a_check(conf):
    masks = ["/^s(has|sky)/", "!io*", "{n[1-10]}"]
    path = conf(*(f"{mask} || check_hw_eth ib0" for mask in masks), "a || check_hw_eth ib0.1")
    hosts = [check["hosts"] for check in imported(path).values()]
    assert hosts == [["/^s(has|sky)/", "{n[01-10]}"], ["!io*"], ["a"]]


def test_hardware_variables_survive_the_line_that_filled_them(conf):
    checks = imported(
        conf(
            "* || check_hw_cpuinfo 2",
            "* || check_ps_loadavg $(( 2 * ${HW_THREADS} ))",
            "* || check_mine $HW_CORES",
        )
    )
    assert checks["nhc_load"] == {"type": "load", "max_1m": 2, "max_per": "thread"}
    assert "nhc_hw_gather_data" in checks["nhc"]["lines"][0]


def test_users_and_output_are_read_as_nhc_reads_them(conf):
    checks = imported(conf("* || check_ps_service -u condor x", "* || check_cmd_output -m a lsmod"))
    assert checks["nhc_x"]["effective_user"] is True
    assert checks["nhc_command_lsmod"]["trim_lines"] is False


def test_untidy_file_gives_the_same_checks(conf):
    clean = imported(conf("* || check_fs_free / 3%", "n* || check_x a b"))
    untidy = "\ufeff# a\r\n\r\n\t*\t||\tcheck_fs_free  /\t3% \r\nn*||check_x a \\\r\n  b"
    assert imported(conf(untidy)) == clean


def test_importing_executes_nothing(conf, tmp_path):
    touch = f"touch {tmp_path}/ran"
    checks = imported(conf(f"* || X=$({touch})", f"* || check_hw_eth `{touch}`", f"* || {touch}"))
    assert len(checks["nhc"]["lines"]) == 3
    assert not (tmp_path / "ran").exists()


def test_more_lines_than_a_config_has_room_for_are_all_kept(conf):
    checks = imported(conf(*(f"* || check_hw_eth eth{number}" for number in range(420))))
    assert len(checks) - 1 + len(checks["nhc"]["lines"]) == 420


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# a\n\nmount /", "line 3"),
        ("# a", "has no MASK"),
        ("\0", "not text"),
        ("#" * 2**21, "limit"),
    ],
    ids=["other syntax", "empty", "binary", "huge"],
)
def test_file_that_is_no_nhc_conf_is_refused(conf, text, cause):
    with pytest.raises(ConfigError, match=cause):
        translate(conf(text))


ARGUMENTS = ["/", "/a", "''", "1", "0", "5%", "2G", "-f", "-t", "-m", "-r", "-u", "a", "'/(/'", "'"]


@given(st.sampled_from(sorted(TRANSLATORS)), st.lists(st.sampled_from(ARGUMENTS), max_size=4))
def test_any_arguments_give_a_valid_check(conf, function, arguments):
    assert imported(conf(" ".join(["* ||", function, *arguments])))


@given(st.text(max_size=40))
def test_any_text_imports_or_is_refused(conf, text):
    with suppress(ConfigError):
        assert inventory_yaml(translate(conf(f"* || {text}"))).replace("\n", "").isprintable()


@given(st.text() | st.sampled_from(["no", "1:3", "0644", "1e3", "~", "{% x %}", ".inf"]))
def test_any_text_survives_as_yaml(text):
    assert yaml.load(f"key: {scalar(text)}", Loader) == {"key": text}
    assert scalar(text).startswith("!unsafe") == any(mark in text for mark in ("{{", "{%", "{#"))


@given(st.text("ab '\"\\#*$", max_size=10))
def test_literal_words_are_the_shells(text):
    command = f"printf %s/ x {text}"
    if words := literal_words(command):
        printed = subprocess.check_output(["bash", "-fc", command], text=True)
        assert printed.split("/")[:-1] == words[2:]


SHELL_WORDS = [".", "/a", "act", "A=1", "export", "test", "if", "then", "fi", ";", "&&", "||", "'"]


@given(st.lists(st.sampled_from(SHELL_WORDS), min_size=1, max_size=8).map(" ".join))
def test_any_line_names_only_its_own_words_as_commands_and_files(command):
    assert set(required_commands(command, at_rollout=True)) <= set(command.split())
    assert set(files_run(command)) <= {"/a"}
    if command.startswith("act"):
        assert not defines_names(command)
