"""When the startd is asked to update the collector."""

import pytest

from condor_health.service.refresh import CollectorRefresh


class Clock:
    """Stands in for the errands too, and notes when each would have started."""

    now = 0.0

    def __init__(self):
        self.starts = []

    def start(self, _name, _work, _done):
        self.starts.append(self.now)
        return True


@pytest.mark.parametrize(
    ("changes", "refreshes"),
    [
        ([], []),
        ([0], [0.15, 5]),
        ([0, 0.5], [0.15, 1.15, 5.5]),
        ([0, 4.5], [0.15, 4.65, 9.5]),
        ([0, 5.25], [0.15, 5, 5.4, 10.25]),
    ],
)
def test_each_change_is_passed_on_at_once_and_the_last_one_again(tmp_path, changes, refreshes):
    clock = Clock()
    refresh = CollectorRefresh(tmp_path, clock)
    for step in range(6000):
        clock.now = step / 100
        if clock.now in changes:
            refresh.request(clock.now)
        refresh.update(clock.now, startd_is_up=True)
    assert clock.starts == pytest.approx(refreshes, abs=0.03)
