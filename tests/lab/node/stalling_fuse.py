"""An empty FUSE filesystem that reads requests and answers none while a flag file exists.

A request that has been read cannot be interrupted, so its caller is as stuck as on dead NFS.
Usage: stalling_fuse.py MOUNT_POINT FLAG_FILE
"""

import ctypes
import errno
import os
import select
import struct
import sys
from contextlib import suppress

LOOKUP, GETATTR, STATFS, INIT, OPENDIR, READDIR, RELEASEDIR, CREATE = 1, 3, 17, 26, 27, 28, 29, 35
FORGET, INTERRUPT, BATCH_FORGET = 2, 36, 42
FOLDER = struct.pack("=6Q10I", 1, 0, 0, 0, 0, 0, 0, 0, 0, 0o40755, 2, 0, 0, 0, 4096, 0)
REPLIES = {
    INIT: struct.pack("=4I2HI", 7, 22, 0, 0, 16, 12, 4096),
    GETATTR: bytes(16) + FOLDER,
    STATFS: struct.pack("=5Q4I24x", 1 << 20, 1 << 19, 1 << 19, 1000, 500, 4096, 255, 4096, 0),
    OPENDIR: bytes(16),
    READDIR: b"",
    RELEASEDIR: b"",
}
ERRORS = {LOOKUP: errno.ENOENT, CREATE: errno.EROFS}


def mount(path):
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other".encode()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mount(b"server:/export", path.encode(), b"fuse.sshfs", ctypes.c_ulong(0), options):
        raise OSError(ctypes.get_errno(), f"cannot mount {path}")
    return device


def answer(device, request):
    _, opcode, unique = struct.unpack_from("=IIQ", request)
    if opcode not in (FORGET, INTERRUPT, BATCH_FORGET):
        body = REPLIES.get(opcode, b"")
        error = 0 if opcode in REPLIES else -ERRORS.get(opcode, errno.ENOSYS)
        with suppress(FileNotFoundError):
            os.write(device, struct.pack("=IiQ", 16 + len(body), error, unique) + body)


def serve(path, flag):
    device, waiting = mount(path), []
    while True:
        if select.select([device], [], [], 0.2 if waiting else None)[0]:
            waiting.append(os.read(device, 1 << 17))
        while waiting and not os.path.exists(flag):
            answer(device, waiting.pop(0))


if __name__ == "__main__":
    serve(*sys.argv[1:])
