#!/bin/sh
# Adds apply-bond to a checkout of tinkerbell/hook; see docs/hookos.md.
set -eu

fail() {
	echo "install.sh: $*" >&2
	exit 2
}

[ $# = 2 ] || fail "usage: install.sh HOOK_CHECKOUT APPLY_BOND_IMAGE"
template=$1/linuxkit-templates/hook.template.yaml
dhcp=$1/files/dhcp.sh
image=$2
case $image in
'' | *[!A-Za-z0-9._:/@-]*) fail "'$image' is not an image reference" ;;
esac

# The step goes before the first DHCP client, and the choice of link before either is started.
step='^  - name: dhcpcd-once'
# shellcheck disable=SC2016
start='^[[:space:]]*if \[ "\$one_shot" = "true" \]'
if [ "$(grep -cs "$step" "$template")" != 1 ] || [ "$(grep -cs "$start" "$dhcp")" != 1 ] || ! grep -q '^[[:space:]]*al=' "$dhcp"; then
	fail "$1 is not a HookOS checkout that this overlay knows; make its two changes by hand, as docs/hookos.md shows"
fi
if grep -q 'name: apply-bond' "$template"; then
	fail "$1 has the overlay already; undo it with git checkout first"
fi

# insert FILE PATTERN puts its input before the line that matches, and keeps the file's mode.
insert() {
	line=$(grep -n "$2" "$1" | cut -d : -f 1)
	edited=$(head -n $((line - 1)) "$1" && cat && tail -n "+$line" "$1")
	printf '%s\n' "$edited" >"$1"
}

sed "s|@IMAGE@|$image|" "$(dirname "$0")/onboot.yaml" | insert "$template" "$step"
insert "$dhcp" "$start" <<'END'
	# apply-bond names the link that it has made for DHCP.
	if [ -s /run/tinknet/dhcp-link ]; then
		al=$(cat /run/tinknet/dhcp-link)
	fi

END
echo "added apply-bond to $template and $dhcp"
