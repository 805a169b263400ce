# A bare Debian 12 that configures no network: systemd 252.
# suite: bookworm
# packages: systemd-sysv udev dbus kmod iproute2 iputils-ping netbase procps

# Under emulation every unit costs time, and these have nothing to do with the network.
systemctl mask \
	apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer \
	e2scrub_all.timer e2scrub_reap.service systemd-tmpfiles-clean.timer \
	getty.target getty-static.service serial-getty@.service systemd-logind.service systemd-user-sessions.service \
	dev-hugepages.mount dev-mqueue.mount sys-fs-fuse-connections.mount \
	sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
	proc-sys-fs-binfmt_misc.automount systemd-binfmt.service modprobe@.service kmod-static-nodes.service \
	ldconfig.service systemd-firstboot.service systemd-hwdb-update.service systemd-sysusers.service \
	systemd-journal-catalog-update.service systemd-journal-flush.service systemd-pstore.service \
	systemd-random-seed.service systemd-update-done.service \
	systemd-update-utmp.service systemd-update-utmp-runlevel.service
mkdir -p /etc/systemd/system-generators
for generator in cryptsetup getty gpt-auto hibernate-resume integritysetup rc-local run ssh \
	system-update sysv tpm2 veritysetup; do
	ln -s /dev/null "/etc/systemd/system-generators/systemd-$generator-generator"
done

# Nothing else on a bare system waits for the network, and tests want to see who does.
systemctl add-wants multi-user.target network-online.target
systemctl set-default multi-user.target
# As on a cloud image, each machine makes its own id.
: >/etc/machine-id
