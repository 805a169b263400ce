# Makes ./initramfs from $AGENT and the modules in $EARLY.
out=$PWD
mkdir "$TMPDIR/tree"
cd "$TMPDIR/tree"
cp "$AGENT" init
cp -r "$EARLY" early
find . | cpio --quiet -o -H newc >"$out/initramfs"
