# Makes ./root from $RECIPE: a fresh $SUITE or a copy of $PARENT, then $PACKAGES, then $FILES.
root=$PWD/root

if [ -n "$SUITE" ]; then
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
	apt_transport >"$TMPDIR/transport.conf"
	mmdebstrap --variant=apt --include="$PACKAGES" --skip=cleanup/apt/lists \
		--aptopt="$TMPDIR/transport.conf" --aptopt='Acquire::Retries "3"' \
		--dpkgopt=force-unsafe-io \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt='path-exclude=/usr/share/man/*' \
		"$SUITE" "$root" ${mirror:+"$mirror"}
	# These are copies of this machine's.
	echo node >"$root/etc/hostname"
	: >"$root/etc/resolv.conf"
	rm "$root/etc/apt/apt.conf.d/99mmdebstrap"
else
	cp -a "$PARENT" "$root"
fi

mount -t proc proc "$root/proc"
mount -t tmpfs run "$root/run"

if [ -z "$SUITE" ] && [ -n "$PACKAGES" ]; then
	apt_for "$root" apt-get -qq update
	apt_for "$root" apt-get -qq install --no-install-recommends --download-only $PACKAGES
	printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
	chmod +x "$root/usr/sbin/policy-rc.d"
	chroot "$root" env -u TMPDIR apt-get -qq install --no-install-recommends --no-download $PACKAGES
	chroot "$root" apt-get clean
	rm "$root/usr/sbin/policy-rc.d"
fi

if [ -d "$FILES" ]; then
	cp -rT --preserve=mode "$FILES" "$root"
fi
chroot "$root" env -u TMPDIR sh -euc "$RECIPE"
