# Debian 13 on systemd-networkd alone, with a catch-all DHCP file.
# from: debian13
# packages: systemd-resolved

systemctl enable systemd-networkd systemd-resolved
cat >/etc/systemd/network/80-dhcp.network <<END
[Match]
Name=en*

[Network]
DHCP=yes
END
