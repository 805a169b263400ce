#!/bin/sh
# Chooses links as Hook's files/dhcp.sh does, under the names that the overlay relies on.
one_shot=$1
al='e*'
if grep -q ' vlan_id=[0-9]' /proc/cmdline; then
	al='e*.*'
fi
if [ "$one_shot" = "true" ]; then
	# In the foreground, dhcpcd has no time-out of its own.
	set -- timeout --kill-after 5 "${TIMEOUT:-30}" dhcpcd --oneshot
else
	set -- dhcpcd
fi
# Debian's dhcpcd would learn of links from udev. Hook's asks the kernel.
exec "$@" --nobackground --nodev --config /etc/hook/dhcpcd.conf --allowinterfaces "$al"
