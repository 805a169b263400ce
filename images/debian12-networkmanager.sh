# Debian 12 on NetworkManager 1.42, which runs DHCP on every port that has no profile.
# from: debian12
# packages: network-manager

systemctl enable NetworkManager NetworkManager-wait-online
systemctl mask wpa_supplicant.service

# An emulated guest on a busy host can need more than the usual 60 s.
mkdir -p /etc/systemd/system/NetworkManager-wait-online.service.d
printf '[Service]\nEnvironment=NM_ONLINE_TIMEOUT=200\n' >/etc/systemd/system/NetworkManager-wait-online.service.d/lab.conf
