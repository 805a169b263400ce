# Debian 13 with netplan 1.1.2 and cloud-init, which runs only where a test gives it a seed.
# from: debian13
# packages: cloud-init
# include: debian12-netplan
