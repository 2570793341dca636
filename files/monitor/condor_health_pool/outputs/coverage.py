"""Tells the reader how much history an answer rests on."""

from __future__ import annotations

from ..history.sources import History
from .output import moment, note, note_gaps, plural


def report_coverage(history: History) -> int:
    """Gives the command's exit status."""
    for each in history.sources:
        if each.first is None or each.last is None:
            note(f"{each.source}: no job ran in this period")
            continue
        kind = "epoch history" if each.kind == "epochs" else "plain history"
        period = f"{moment(each.first)} to {moment(each.last)}"
        note(f"{each.source}: {plural(each.runs, 'run')} in {kind}, from {period}")
        if each.maybe_capped:
            note(
                f"{each.source}: HISTORY_HELPER_MAX_HISTORY may have cut that short;"
                " on the access point itself there is no cap"
            )
    if any(each.kind == "history" for each in history.sources):
        note(
            "Plain history misses held jobs, failed starts and all but a job's last attempt."
            " JOB_EPOCH_HISTORY has them; the condor_retry role turns it on."
        )
    return note_gaps(history.errors)
