"""Jobs by node, user, certificate DN or core count, and jobs that were removed."""

from __future__ import annotations

import argparse
import time

from condor_health.common.command_line import duration

from ..errors import NoAnswer, PoolError
from ..model import job_lists
from ..model.queues import STATES, read_queues
from ..outputs import output
from ..outputs.output import Column
from ..query.ads import quote
from ..query.pool import Pool
from . import _arguments

_TRAITS = ("user", "node", "dn", "cores", "group", "vo", "schedd")
_LISTED = [
    *map(Column, ("job", "schedd", "user", "state")),
    Column("since", show=output.moment),
    *map(Column, ("cores", "node", "command")),
]
_DAY = 86400


def configure(parser: argparse.ArgumentParser) -> None:
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--by", choices=_TRAITS, help="count the queued jobs (default: by user)")
    view.add_argument(
        "--removed",
        action="store_true",
        help="count removed jobs, and those removed for their memory use, by user and VO",
    )
    parser.add_argument(
        "--since", metavar="TIME", type=duration, help="with --removed (default: 1d)"
    )
    parser.add_argument("--schedd", metavar="NAME", action="append", help="ask only this schedd")
    only = parser.add_argument_group("filters", "Without --by or --removed, they list each job.")
    only.add_argument("--node", metavar="NAME", type=_arguments.host_name)
    only.add_argument("--user", metavar="NAME")
    only.add_argument("--dn", metavar="SUBJECT")
    only.add_argument("--cores", metavar="N", type=_arguments.positive)
    output.add_format_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.since and not args.removed:
        raise PoolError("--since goes with --removed")
    pool, schedds, filters = Pool.from_arguments(args), args.schedd or [], _filters(args)
    constraint = " && ".join(filters) or "true"
    if args.removed:
        since = time.time() - (args.since or _DAY)
        rows, errors = job_lists.removed_jobs(pool, constraint, since, schedds)
        key, columns = "removed", [Column(key) for key in ("user", "vo", "removed", "over_memory")]
    elif filters and not args.by:
        rows, errors = job_lists.queued_jobs(pool, constraint, schedds)
        key, columns = "jobs", _LISTED
    else:
        trait = args.by or "user"
        queues = read_queues(pool, schedds, constraint)
        rows, errors = queues.rows(trait), dict(queues.errors)
        states = STATES[:3] if args.format == "table" else STATES
        key, columns = "counts", [Column(key) for key in (trait, *states, "total", "running_cores")]
    if errors and not rows:
        raise NoAnswer("; ".join(errors.values()))
    output.emit(args.format, {key: rows, "errors": errors}, columns, rows)
    return output.note_gaps(errors)


def _filters(args: argparse.Namespace) -> list[str]:
    filters = []
    if args.node:
        slot = "LastRemoteHost" if args.removed else "RemoteHost"
        filters.append(job_lists.on_node(slot, args.node))
    if args.user is not None:
        filters.append(f"Owner =?= {quote(args.user)}")
    if args.dn is not None:
        filters.append(f"x509userproxysubject =?= {quote(args.dn)}")
    if args.cores:
        filters.append(f"(RequestCpus ?: CpusProvisioned ?: 1) == {args.cores}")
    return filters
