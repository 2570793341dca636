from concurrent.futures import ThreadPoolExecutor

from condor_health.system import mounts


def test_checks_share_a_reading_but_none_gets_it_twice_or_late(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(mounts, "monotonic", lambda: clock[0])
    monkeypatch.setattr(mounts, "MOUNTS", tmp_path / "mounts")
    shared = mounts._SharedTable()

    def paths_after_mounting(path, read):
        mounts.MOUNTS.write_text(f"none {path} tmpfs rw 0 0\n")
        return list(read())

    with ThreadPoolExecutor(1) as other:

        def read_in_other_check():
            return other.submit(shared.read).result()

        assert paths_after_mounting("/a", shared.read) == ["/a"]
        assert paths_after_mounting("/b", read_in_other_check) == ["/a"]
        assert paths_after_mounting("/c", shared.read) == ["/c"]
        clock[0] += 1
        assert paths_after_mounting("/d", read_in_other_check) == ["/d"]
