"""Waits on conditions."""

import time


def wait_until(condition, what="the condition", *, timeout=180, interval=None):
    """The first true value of `condition()`. A failed assertion in it counts as "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        asked = time.monotonic()
        try:
            if last := condition():
                return last
        except AssertionError as error:
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s in vain for {what}; last saw: {last}")
        # On a busy machine, asking often only delays what is waited for.
        time.sleep(interval or min(max(0.5, 2 * (time.monotonic() - asked)), 3))


def stays(condition, what="the condition", *, seconds, interval=0.5):
    """Asserts that `condition()` is true throughout, for claims that something does not happen."""
    began = time.monotonic()
    while True:
        elapsed = time.monotonic() - began
        assert condition(), f"{what} held for only {elapsed:.1f} s of {seconds}"
        if elapsed >= seconds:
            return
        time.sleep(interval)
