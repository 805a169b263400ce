# Makes ./disk.img: a GPT whose only partition is $ROOT with $MODULES, on ext4.
tree=$TMPDIR/tree
cp -al "$ROOT" "$tree"
rm -r "$tree/var/lib/apt/lists"
mkdir -p "$tree/usr/lib/modules"
cp -alT "$MODULES" "$tree/usr/lib/modules"

truncate -s 2050M disk.img
printf 'label: gpt\nstart=1MiB, size=2GiB, type=linux, name=root\n' | sfdisk -q --no-tell-kernel disk.img
mkfs.ext4 -q -L root -d "$tree" -E offset=1048576,assume_storage_prezeroed=1 disk.img 2G
