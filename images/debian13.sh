# A bare Debian 13 that configures no network: systemd 257.
# suite: trixie
# include: debian12
