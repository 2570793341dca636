from pathlib import Path

from condor_health import values
from condor_health.check import Check
from condor_health.options import Option
from condor_health.result import Result, fail, ok


class PsmContexts(Check):
    """The Omni-Path adapter has a free PSM context for each core."""

    path = Option(values.absolute_path, "The count.", "/sys/class/infiniband/hfi1_0/nfreectxts")
    needed = Option(values.count, "How many contexts must be free.")

    def collect(self) -> int:
        return int(Path(self.path).read_text())

    def judge(self, free: int) -> Result:
        result = ok()
        if free < self.needed:
            result = fail("too_few", f"only {free} of {self.needed} PSM contexts are free")
        return result.publishing({"PsmContextsFree": free})
