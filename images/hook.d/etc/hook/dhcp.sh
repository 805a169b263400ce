#!/bin/sh
# Chooses links as Hook's files/dhcp.sh does, under the names that the overlay relies on.
one_shot=$1
al='e*'
if grep -q ' vlan_id=[0-9]' /proc/cmdline; then
	al='e*.*'
fi
if [ "$one_shot" = "true" ]; then
	set -- --oneshot
else
	set -- --nobackground
fi
# Debian's dhcpcd would learn of links from udev. Hook's asks the kernel.
exec dhcpcd --nodev --timeout "${TIMEOUT:-30}" --config /etc/hook/dhcpcd.conf --allowinterfaces "$al" "$@"
