"""Small reports in the layout of `nvidia-smi -q -x`."""

# The two GPUs that `condor_gpu_discovery -simulate:2,2` makes up.
ADDRESSES = ("00000000:40:00.0", "00000000:41:00.0")
UUIDS = ("GPU-a0223334-4445-5667-899a-abbccddeeff0", "GPU-b1223334-4445-5667-899a-abbccddeeff0")

_SOUND = {
    "gpu_recovery_action": "None",
    "gpu_reset_status/reset_required": "No",
    "fan_speed": "N/A",
    "performance_state": "P0",
    "clocks_event_reasons/clocks_event_reason_gpu_idle": "Active",
    "clocks_event_reasons/clocks_event_reason_hw_slowdown": "Not Active",
    "ecc_mode/pending_ecc": "Enabled",
    "ecc_errors/volatile/dram_correctable": "12",
    "ecc_errors/volatile/dram_uncorrectable": "0",
    "ecc_errors/aggregate/dram_uncorrectable": "0",
    "remapped_rows/remapped_row_pending": "No",
    "remapped_rows/remapped_row_failure": "No",
}
BAD_MEMORY = {"ecc_errors/volatile/dram_uncorrectable": "2"}


def report(*gpus):
    """Each GPU is the fields in which it differs from a sound one, or None if it is absent."""
    sections = [
        f'<gpu id="{address}">\n{_elements({"uuid": uuid, **_SOUND, **changes})}</gpu>\n'
        for address, uuid, changes in zip(ADDRESSES, UUIDS, gpus)
        if changes is not None
    ]
    return (
        '<?xml version="1.0" ?>\n<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">\n'
        f"<nvidia_smi_log>\n<attached_gpus>{len(sections)}</attached_gpus>\n"
        f"{''.join(sections)}</nvidia_smi_log>\n"
    )


def _elements(fields):
    children = {}
    for path, value in fields.items():
        tag, _, rest = path.partition("/")
        children.setdefault(tag, {})[rest] = value
    return "".join(
        f"<{tag}>{inner[''] if '' in inner else _elements(inner)}</{tag}>\n"
        for tag, inner in children.items()
    )
