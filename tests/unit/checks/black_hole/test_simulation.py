from black_hole_simulation import Simulation
from condor_health.checks.black_hole.limits import Limits


def test_small_pool_with_broken_batches_closes_no_good_node():
    done = Simulation(nodes=60, days=4, seed=3, limits=Limits()).run()
    assert done.counts["jobs of broken batches"] > 500
    assert done.counts["false closures"] == 0
    lost = [len(fault.losses) for fault in done.faults if fault.losses]
    assert lost
    # Unprotected, one slot loses over 1,000 jobs an hour, and these faults last for six.
    assert max(lost) < 200
