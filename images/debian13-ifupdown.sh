# Debian 13 as its installer leaves it: ifupdown and dhcpcd, with no ifenslave, vlan or bridge-utils.
# from: debian13
# packages: ifupdown dhcpcd-base

cat >/etc/network/interfaces <<END
source /etc/network/interfaces.d/*

auto lo
iface lo inet loopback

allow-hotplug ens8
iface ens8 inet dhcp
END
