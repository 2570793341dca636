"""Ways to make a node fail every job while all of its hardware checks pass."""

WRAPPER = "/usr/local/bin/job-wrapper"
WITH_WRAPPER = f"USER_JOB_WRAPPER = {WRAPPER}\n"


def mend_wrapper(node):
    _install(node, "")


def break_wrapper(node):
    """The canary sees this."""
    _install(node, "echo 'libsite.so: cannot open shared object file' >&2; exit 127")


def break_real_jobs(node):
    """The canary does not see this, as only a real job has a job ad."""
    _install(node, '[ -z "$_CONDOR_JOB_AD" ] || exit 127')


def break_gpu(node, gpu):
    _install(node, f'[ "$_CONDOR_AssignedGPUs" != {gpu} ] || exit 1')


def _install(node, line):
    node.write(WRAPPER, f'#!/bin/sh\n{line}\nexec "$@"\n', mode="755")
