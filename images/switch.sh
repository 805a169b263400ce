# The lab's switch. It runs no init: the lab starts these daemons itself.
# from: debian12
# packages: dnsmasq-base lldpd
