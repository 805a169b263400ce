# A stand-in for Bottlerocket's early boot: systemd 252, an empty /etc, the private partition at its real path, and
# netdog's place in the order of units. The test adds /usr/local/sbin/netdog, and boots /usr/local/sbin/preinit.
# from: debian12

# The users that networkd and D-Bus run as are made anew at each boot.
systemctl unmask systemd-sysusers.service
systemctl add-wants multi-user.target systemd-networkd.service
systemctl add-wants network-online.target systemd-networkd-wait-online.service write-resolv-conf.service
systemctl add-requires network-pre.target generate-network-config.service
systemctl add-requires local-fs.target var-lib-bottlerocket.mount

# What the image keeps in /etc would be hidden at boot.
cp -a /etc/systemd/system /etc/systemd/system-generators /usr/local/lib/systemd/
rm /usr/lib/systemd/network/*
mkdir /var/lib/bottlerocket
