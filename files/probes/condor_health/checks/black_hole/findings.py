"""Turns the rule's state into the check's result: a message, and the jobs to turn away."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

from ...common.classad import quote
from ...result import Result, fail, ok, warn, worst
from .._shared.gpu_results import GPU_JOBS, gpu_fault, worst_with_gpus
from .rule import Rule
from .scope import Refusal, Scope
from .wording import whose

SUSPECTS = "NodeHealthSuspectUsers"
_MAX_EXPRESSION = 6000
# Always true. `condor_q -better-analyze` shows a user the expression, but not the message.
_WHY = 'isString("such jobs have just failed fast here")'
_ADVICE = {
    "canary": "mend that, and it reopens by itself",
    "many_users": "read those jobs' stderr and the StarterLog",
}


def suspecting(user: str) -> str:
    """A constraint for the nodes that have lately turned away this user's jobs."""
    return f'stringListMember({quote(user)}, {SUSPECTS}, ",") =?= true'


def result_of(rule: Rule, now: float, running: int, otherwise: str) -> Result:
    """`running` is how many jobs the node has that are not on trial."""
    if rule.is_clean:
        return ok(otherwise)
    if rule.node.is_closed(now):
        return _closed(rule.node)
    findings = [finding for scope in rule.scopes for finding in _findings(scope, now, running)]
    result = worst(findings, otherwise)
    bad_gpus = worst_with_gpus(finding for finding in findings if finding.gpus)
    clauses = [f"({bad_gpus.jobs})"] if bad_gpus.jobs else []
    for jobs in (finding.jobs for finding in findings if not finding.gpus):
        if jobs and len(jobs) + sum(map(len, clauses)) < _MAX_EXPRESSION:
            clauses.append(f"({jobs})")
    return replace(result, jobs=" || ".join(clauses) or None, gpus=bad_gpus.gpus)


def _closed(scope: Scope) -> Result:
    closure = scope.closure
    assert closure is not None
    trial = f"{scope.name} goes on probation at {_clock(closure.until)}"
    if scope.gpu:
        message = f"on {scope.name}, {closure.reason}: test that GPU; {trial}"
        return replace(gpu_fault("bad_gpu", message, scope.gpu), nature="pressure")
    message = f"{closure.reason}: {_ADVICE[closure.code]}; {trial}"
    # Jobs can bring this about, so it must never stop HTCondor.
    return fail(closure.code, message, nature="pressure")


def _findings(scope: Scope, now: float, running: int) -> Iterator[Result]:
    if scope.is_closed(now):
        yield _closed(scope)
        return
    for refusal in scope.turned_away(now):
        where = f"on {scope.name}" if scope.gpu else "here"
        message = (
            f"{whose(refusal.user, refusal.executable)} fail fast {where}, and are turned away"
            f" until {_clock(refusal.until)}: read their stderr"
        )
        yield _refusing("turning_away", message, f"{_group(refusal)}{_on_gpu(scope)} && {_WHY}")
    if scope.braked:
        yield warn("braked", f"several users' jobs fail fast on {scope.name}, but {scope.braked}")
    # A GPU takes one job at a time anyway.
    limit = None if scope.gpu else _one_new_job(running)
    until = "one new job at a time, until one does well"
    if scope.closure:
        message = f"{scope.name} is on probation ({scope.closure.reason}): {until}"
        yield _refusing("probation", message, limit)
    elif scope.is_suspect(now):
        message = f"more than one user's jobs fail fast on {scope.name}: {until}"
        yield _refusing("suspect", message, limit)
    elif limit:
        for refusal in scope.on_trial(now):
            message = f"{whose(refusal.user, refusal.executable)} are on probation here: {until}"
            yield _refusing("probation", message, f"{_group(refusal)} && {limit}")


def _refusing(code: str, message: str, jobs: str | None) -> Result:
    return Result("warn", code, message, jobs=jobs)


def _group(refusal: Refusal) -> str:
    user = _equals("TARGET.Owner", refusal.user)
    if refusal.executable is None:
        return user
    return f"{user} && {_equals('TARGET.Cmd', refusal.executable)}"


def _equals(attribute: str, text: str) -> str:
    beginning = text.removesuffix("...")
    if beginning == text:
        return f"{attribute} =?= {quote(text)}"
    if not beginning:
        return "true"
    return f"substr({attribute}, 0, {len(beginning.encode())}) =?= {quote(beginning)}"


def _on_gpu(scope: Scope) -> str:
    if not scope.gpu:
        return ""
    # A partitionable slot lists all of its GPUs, and must still take CPU jobs.
    return f" && {GPU_JOBS} && stringListMember({quote(scope.gpu)}, MY.AssignedGPUs) =?= true"


def _one_new_job(running: int) -> str:
    """The startd itself counts, so a burst of claims behind a stale ad gets no further.

    Of the first `running` + 1 static slots, at least one is free.
    """
    return (
        f"ifThenElse(MY.PartitionableSlot =?= true, MY.NumDynamicSlots > {running},"
        f" MY.DynamicSlot =!= true && MY.SlotID > {running + 1}) =?= true"
    )


def _clock(timestamp: float) -> str:
    return time.strftime("%H:%M:%S %Z", time.localtime(timestamp))
