package ifupdown

import (
	"tinknet/internal/image"
	"tinknet/internal/network"
)

// A dhcpClient is the program that ifupdown's dhcp method runs.
type dhcpClient string

const (
	noClient dhcpClient = ""
	dhclient dhcpClient = "dhclient"
	udhcpc   dhcpClient = "udhcpc"
	dhcpcd   dhcpClient = "dhcpcd"
)

// findDHCPClient looks in the order that ifupdown does.
func findDHCPClient(img image.Image) dhcpClient {
	for _, client := range []dhcpClient{dhclient, udhcpc, dhcpcd} {
		if img.Preview || img.Has("/sbin/"+string(client), "/usr/sbin/"+string(client)) {
			return client
		}
	}
	return noClient
}

func (f *file) dhcp(l *network.Link, client dhcpClient) {
	if l.DHCP6.Enabled {
		f.stanza(l, "inet6 dhcp")
		if l.AcceptRA != nil {
			f.line("accept_ra %d", acceptRA(*l.AcceptRA))
		}
	}
	if l.DHCP4.Enabled {
		f.stanza(l, "inet dhcp")
		// Each client would identify itself by a DUID, and has its own way to use the MAC.
		f.lineIf(client == dhclient, "client no")
		f.lineIf(client == dhcpcd, `client ""`)
		f.lineIf(l.DHCP4.RouteMetric != 0, "metric %d", l.DHCP4.RouteMetric)
	}
}

// acceptRA is the sysctl's value. With 1, the kernel would stop accepting
// advertisements when a CNI turns forwarding on.
func acceptRA(accept bool) int {
	if accept {
		return 2
	}
	return 0
}
