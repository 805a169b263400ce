# A stand-in for HookOS's network: udev, and dhcpcd with Hook's options. It runs no init:
# hook-boot goes through the stages in LinuxKit's order.
# from: debian12
# packages: dhcpcd-base

# Hook has no such file, so loading the bonding driver there also makes a bond0.
rm /lib/modprobe.d/systemd.conf
# Without its user dhcpcd is one process, which a time-out can end.
userdel dhcpcd
