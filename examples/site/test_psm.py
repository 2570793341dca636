from psm import PsmContexts


def test_too_few_contexts_fail():
    check = PsmContexts(needed=24)
    assert check.judge(24).status == "ok"
    assert check.judge(23).status == "fail"
