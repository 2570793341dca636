"""Lets a role install a package, though the pool has no way out."""

_UNINSTALL = """
set -e
mkdir -p /srv/apt/package/DEBIAN && cd /srv/apt
dpkg -L "$1" | grep ^/usr/lib | tar -c --no-recursion -T - | tar -x -C package
dpkg -s "$1" | grep -v ^Status > package/DEBIAN/control
dpkg-deb -Znone --build package moved.deb
{ echo "Filename: ./moved.deb"; echo "Size: $(stat -c %s moved.deb)"
  echo "SHA256: $(sha256sum < moved.deb | cut -c-64)"; cat package/DEBIAN/control; } > Packages
rm -rf /etc/apt/sources.list.d/* /usr/lib/python3/dist-packages/"$2"
echo 'deb [trusted=yes] file:/srv/apt ./' > /etc/apt/sources.list
dpkg --purge "$1"
apt-get update
"""


def uninstall_library(machine, package, module):
    """Moves it from the machine to an apt repository on it."""
    machine.run(["sh", "-c", _UNINSTALL, "sh", package, module])
