"""Writes job records in the shape that HTCondor 23.9 and 25 give them in STARTD_HISTORY."""

import itertools

_CLUSTERS = itertools.count(1)


def record(ended, user="alice", code=1, *, seconds=1, tagged=True, **attributes):
    """`attributes` are ClassAd source; None leaves one out. With no code, the job never started."""
    cluster = next(_CLUSTERS)
    ad = {
        "Arguments": '"--token s3cret"',
        "ClusterId": cluster,
        "Cmd": f'"/home/{user}/run.sh"',
        "CompletionDate": int(ended),
        "ExitBySignal": "false",
        "JobStatus": 4,
        "MemoryProvisioned": 128,
        "Owner": f'"{user}"',
        "RemoteWallClockTime": seconds,
    }
    if code is not None:
        ad |= {"ExitCode": code, "JobPid": 88}
        if tagged:
            ad["ToE"] = f'[ How = "OF_ITS_OWN_ACCORD"; When = {int(ended)}; HowCode = 0 ]'
    lines = [
        f"{name} = {value}\n" for name, value in (ad | attributes).items() if value is not None
    ]
    return "".join(lines) + f"*** Offset = 0 ClusterId = {cluster} CompletionDate = {int(ended)}\n"


def record_25(ended, **details):
    scratch = '"/var/lib/condor/execute/dir_87/scratch"'
    return record(ended, **{"tagged": False, "CondorScratchDir": scratch, **details})
