from collections import Counter

import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health_pool.model import job_lists, queues
from condor_health_pool.model.queues import Queues, Traits

POLICY = "The system macro SYSTEM_PERIODIC_REMOVE expression 'MemoryUsage > 9' evaluated to TRUE"
OVER = {"MemoryUsage": 200, "RequestMemory": 100}


@pytest.mark.parametrize(
    ("ad", "for_memory"),
    [
        ({**OVER, "RemoveReason": POLICY}, True),
        ({**OVER, "MemoryUsage": 100, "RemoveReason": POLICY}, False),
        ({"RemoveReason": "Job used too much memory"}, True),
        ({**OVER, "RemoveReason": "via condor_rm (by user bob)"}, False),
        (
            {
                "RemoveReason": "via condor_rm (by user bob)",
                "LastJobStatus": 5,
                "HoldReason": "Job has gone over cgroup memory limit of 128 megabytes",
            },
            True,
        ),
        ({"LastJobStatus": 2, "LastHoldReason": "memory usage exceeded request_memory"}, False),
    ],
)
def test_a_removal_counts_as_over_memory_only_if_that_was_its_cause(ad, for_memory):
    assert job_lists.removed_for_memory(ad) is for_memory


@pytest.mark.parametrize(
    ("slot", "matches"),
    [
        ("slot1_2@N1.example.org", True),
        ("slot1@glidein_7@n1", True),
        ("n1", True),
        ("slot1@n10.example.org", False),
        ("slot1@xn1", False),
        ("slot1@n1.x@n2", False),
    ],
)
def test_a_node_is_found_in_a_slots_name(slot, matches):
    constraint = classad2.ExprTree(job_lists.on_node("RemoteHost", "n1"))
    assert constraint.eval(classad2.ClassAd({"RemoteHost": slot})) is matches


@pytest.mark.parametrize(
    ("ad", "group"),
    [
        ({"AcctGroup": "cms", "AccountingGroup": "cms.j.doe"}, "cms"),
        ({"AccountingGroup": "group_cms.prod.bob@example.org"}, "group_cms.prod"),
        ({}, ""),
    ],
)
def test_the_accounting_group_is_found_however_it_was_set(ad, group):
    assert Traits.from_ad(ad).group == group


VALUES = st.one_of(st.text(), st.integers(), st.floats(), st.booleans(), st.lists(st.integers()))


@given(st.lists(st.dictionaries(st.sampled_from(queues.ATTRIBUTES), VALUES), max_size=3))
def test_every_job_is_counted_once_whatever_its_owner_put_in_it(ads):
    read = Queues({"ap": Counter(map(Traits.from_ad, ads))}, {})
    for trait in ("user", "group", "vo", "dn", "cores", "schedd"):
        assert sum(row["total"] for row in read.rows(trait)) == len(ads)


def test_schedds_add_up_and_an_empty_one_is_listed():
    job = Traits.from_ad({"JobStatus": 6, "Owner": "bob", "RequestCpus": 4})
    read = Queues({"a": Counter({job: 2}), "b": Counter({job: 1}), "c": Counter()}, {})
    assert [(row["schedd"], row["running"]) for row in read.rows("schedd")] == [
        ("a", 2),
        ("b", 1),
        ("c", 0),
    ]
    assert [(row["user"], row["running_cores"]) for row in read.rows("user")] == [("bob", 12)]
