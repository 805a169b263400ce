# Debian 12 on NetworkManager 1.42, which runs DHCP on every port that has no profile.
# from: debian12
# packages: network-manager

systemctl enable NetworkManager NetworkManager-wait-online
systemctl mask wpa_supplicant.service
