//go:build lab

// This program stands in for Bottlerocket's netdog, and shares no code with the
// product. "units" turns net.toml into networkd's units, "dns" applies
// settings.dns to them, and "check FILE" only reads a net.toml.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	private  = "/var/lib/bottlerocket"
	unitsDir = "/etc/systemd/network"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if args[0] == "check" {
		_, err := readConfig(args[1])
		return err
	}
	devices, err := readConfig(private + "/net.toml")
	if err != nil {
		return err
	}
	files := units(devices)
	if args[0] == "dns" {
		if files, err = dnsDropIns(devices); err != nil {
			return err
		}
	}
	for name, content := range files {
		path := filepath.Join(unitsDir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func unitName(key, suffix string) string { return "10-" + strings.ReplaceAll(key, ":", "") + suffix }

// dnsDropIns let only the primary take name servers from DHCP, and only where
// the settings name none.
func dnsDropIns(devices map[string]device) (map[string]string, error) {
	var userData struct {
		Settings struct {
			DNS struct {
				Servers []string `toml:"name-servers"`
			}
		}
	}
	content, err := os.ReadFile(private + "/user-data.toml")
	if err == nil {
		err = toml.Unmarshal(content, &userData)
	}
	files := map[string]string{}
	for key, d := range devices {
		use := d.Primary && len(userData.Settings.DNS.Servers) == 0
		files[unitName(key, ".network.d/10-dns.conf")] = fmt.Sprintf("[Network]\nDNSDefaultRoute=%t\n[DHCPv4]\nUseDNS=%[1]t\n", use)
	}
	return files, err
}
