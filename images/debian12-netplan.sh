# Debian 12 with netplan 0.106, and the DHCP file that a cloud image brings along.
# from: debian12
# packages: netplan.io systemd-resolved

systemctl enable systemd-networkd systemd-resolved
mkdir -p /etc/netplan
umask 077
cat >/etc/netplan/50-cloud-init.yaml <<END
network:
  version: 2
  ethernets:
    all-en:
      match: {name: "en*"}
      dhcp4: true
END
