# A small node, for private mount, PID, network and host name namespaces. Filesystems, processes and
# interfaces are real. CPUs, memory, load and InfiniBand are files, which both programs read alike.

set -e
# Outside a PID namespace of its own, this would rename the host and cover its folders.
(($$ == 1))
hostname n0017.cpu
mount -t sysfs sysfs /sys
for folder in /mnt /var/log /sys/class /sys/devices/system/cpu; do mount -t tmpfs none $folder; done
mkdir /mnt/{sys,data,plain,bin} /sys/class/{net,infiniband_mad}
mount -t sysfs sysfs /mnt/sys
ln -s /mnt/sys/class/net/lo /sys/class/net/lo
echo 5 > /sys/class/infiniband_mad/abi_version
mount -t tmpfs -o size=1000k,nr_inodes=1100,nosuid,mode=1777 scratch /mnt/data
for name in cpuinfo meminfo loadavg; do touch /mnt/$name; mount --bind /mnt/$name /proc/$name; done

cpus() { # SOCKETS CORES_EACH THREADS_EACH
    rm -rf /sys/devices/system/cpu/*
    for ((n = 0; n < $1 * $2 * $3; n++)); do
        topology=/sys/devices/system/cpu/cpu$n/topology
        mkdir -p $topology
        echo $((n / $3)) > $topology/thread_siblings_list
        echo $((n / $3 / $2)) > $topology/physical_package_id
        printf 'processor : %s\nphysical id : %s\n' $n $((n / $3 / $2))
        printf 'siblings : %s\ncpu cores : %s\n\n' $(($2 * $3)) $2
    done > /mnt/cpuinfo
}

memory() { # TOTAL FREE CACHED SWAP SWAP_FREE, in MiB
    printf '%s: %s kB\n' MemTotal $(($1 << 10)) MemFree $(($2 << 10)) MemAvailable 0 Buffers 0 \
        Cached $(($3 << 10)) SwapTotal $(($4 << 10)) SwapFree $(($5 << 10)) > /mnt/meminfo
}

load() { echo "$* 1/100 42" > /mnt/loadavg; }

port() { # DEVICE STATE PHYSICAL_STATE RATE
    folder=/sys/class/infiniband/$1/ports/1
    mkdir -p $folder
    echo "4: $2" > $folder/state
    echo "5: $3" > $folder/phys_state
    echo "$4 Gb/sec (4X)" > $folder/rate
    echo InfiniBand > $folder/link_layer
}

fill() { head -c $(($1 * 1024)) /dev/zero > /mnt/data/fill; }

files() { touch $(seq -f /mnt/data/%g $1); }

daemon() { # NAME [UID [EFFECTIVE_UID]]
    cp /bin/sleep /mnt/bin/$1
    setpriv --ruid ${2:-0} --euid ${3:-${2:-0}} /mnt/bin/$1 600 &
    until [[ $(< /proc/$!/comm) == "${1:0:15}" ]]; do sleep 0.01; done
}

cpus 2 2 2
memory 8000 100 900 2048 1024
load 1.00 1.00 1.00
port mlx5_0 ACTIVE LinkUp 100
printf 'server master\n  debug off\n' > /mnt/data/conf
chmod 644 /mnt/data/conf
