//go:build lab && ifcfgrh

package redhat

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	"tinknet/tests/lab"
	"tinknet/tests/stacks/scenario"
)

const pluginFile = "libnm-settings-plugin-ifcfg-rh.so"

// Debian builds NetworkManager without the plugin, and its daemon exports only what its own plugins use.
const fetchSource = `cd "$1"
mkdir -p lists/partial
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main" >source.list
set -- -qq -o Dir::Etc::sourcelist="$1/source.list" -o Dir::Etc::sourceparts=- -o Dir::State::lists="$1/lists" \
	-o Dir::Cache="$1" -o APT::Sandbox::User=root -o Acquire::Retries=3
apt-get "$@" update
apt-get "$@" source --download-only network-manager`

const buildPlugin = `cd /usr/src
tar xf network-manager_*.orig.tar.xz
meson setup build NetworkManager-* --prefix=/usr --sysconfdir=/etc --localstatedir=/var --buildtype=plain -Dwarning_level=0 \
	-Difcfg_rh=true -Dcrypto=null -Dselinux=false -Dlibaudit=no -Dpolkit=false -Dppp=false -Dmodem_manager=false \
	-Dwifi=false -Dovs=false -Dnmcli=false -Dnmtui=false -Dnm_cloud_setup=false -Dconcheck=false -Dlibpsl=false \
	-Dintrospection=false -Dvapi=false -Dqt=false -Dreadline=none -Dtests=no -Dmore_asserts=no -Dfirewalld_zone=false \
	-Dsession_tracking=no -Dsession_tracking_consolekit=false -Dsystemdsystemunitdir=no -Dudev_dir=no \
	-Dsuspend_resume=systemd -Ddbus_conf_dir=/etc/dbus-1/system.d
ninja -j 2 -C build src/core/NetworkManager src/core/settings/plugins/ifcfg-rh/` + pluginFile + `
tar -czf built.tar.gz -C build/src/core NetworkManager -C settings/plugins/ifcfg-rh ` + pluginFile

// daemonWithPlugin gives a cached archive of NetworkManager and its ifcfg-rh plugin.
func daemonWithPlugin(t *testing.T) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	archive := fmt.Sprintf("%s/tinknet-lab/ifcfg-rh-%.6x.tar.gz", cache, sha256.Sum256([]byte(buildPlugin)))
	if _, err := os.Stat(archive); err == nil {
		return archive
	}
	root := lab.NewRoot(t, "debian12-compiler")
	lab.Host(t, "sh", "-ec", fetchSource, "sh", root.Dir+"/usr/src")
	root.Try(t, buildPlugin).OK(t)
	lab.Host(t, "sh", "-ec", `cp "$1" "$2.$$"; mv "$2.$$" "$2"`, "sh", root.Dir+"/usr/src/built.tar.gz", archive)
	return archive
}

// TestIfcfgUnderNetworkManager has a build tag of its own, because it first compiles the daemon.
func TestIfcfgUnderNetworkManager(t *testing.T) {
	archive := daemonWithPlugin(t)
	disk := lab.NewDisk(t, "debian12-networkmanager")
	node := lab.Start(t, nil, lab.NodeConfig{Disk: disk, Init: lab.NoInit})
	node.Copy(t, archive, "/root/built.tar.gz")
	node.Run(t, `cd /root; tar -xf built.tar.gz
mv NetworkManager /usr/sbin/
plugins=$(echo /usr/lib/*/NetworkManager/1.*)
rm $plugins/*; mv `+pluginFile+` $plugins/
ln -s ${plugins%/*} /usr/lib64/ # where this build looks
printf '[main]\nplugins=ifcfg-rh\n' >/etc/NetworkManager/NetworkManager.conf`)
	node.Shutdown(t)

	rich := scenario.Rich{NoVRF: true}
	env := rich.Env()
	env["DEST_DISK"], env["FORMAT"] = disk, "ifcfg"
	lab.Action(t, "write-bond-config", env).OK(t)
	node = lab.Boot(t, lab.NewSwitch(t, rich.Switch()), lab.NodeConfig{Disk: disk, NICs: rich.NICs()})
	// The plugin skips the priority of a bridge with STP off, as the action warned. Activating
	// the bridge resets it, so that comes first.
	node.WaitFor(t, "for link in br0 vlan30; do nmcli -g GENERAL.STATE device show $link | grep '^100'; done")
	node.Run(t, "ip link set br0 type bridge priority 4096")
	rich.Verify(t, node)
	rich.VerifyHandOff(t, node)
	node.Run(t, "nmcli -g FILENAME connection show --active | grep "+scriptsDir+"ifcfg-bond0")
	node.Run(t, "! journalctl -u NetworkManager | grep -E '<(warn|error)>.*ifcfg-rh: +[^d]'") // but for D-Bus, which has no policy for it
}
