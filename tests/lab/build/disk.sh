# Makes ./disk.img: a GPT whose only partition is $ROOT with $MODULES, on ext4.
tree=$TMPDIR/tree
cp -al "$ROOT" "$tree"
rm -r "$tree/var/lib/apt/lists"
mkdir -p "$tree/usr/lib/modules"
cp -alT "$MODULES" "$tree/usr/lib/modules"

# Whatever the recipe, a boot need not pay for these, nor for udev's look at hundreds of other devices.
units=$tree/usr/local/lib/systemd/system
mkdir -p "$units/systemd-udev-trigger.service.d"
for unit in run-lock.mount tmp.mount systemd-remount-fs.service systemd-tmpfiles-setup-dev-early.service \
	systemd-udev-load-credentials.service systemd-networkd-persistent-storage.service; do
	ln -s /dev/null "$units/$unit"
done
cat >"$units/systemd-udev-trigger.service.d/lab.conf" <<END
[Service]
ExecStart=
ExecStart=udevadm trigger --action=add --subsystem-match=virtio --subsystem-match=net --subsystem-match=block
END

truncate -s 2050M disk.img
printf 'label: gpt\nstart=1MiB, size=2GiB, type=linux, name=root\n' | sfdisk -q --no-tell-kernel disk.img
mkfs.ext4 -q -L root -d "$tree" -E offset=1048576,assume_storage_prezeroed=1 disk.img 2G
