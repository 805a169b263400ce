# A management port, and a trunk with tagged VLANs: one in a VRF with its own
# default route and an unrouted IPv6 prefix, and one with jumbo frames.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: vlan-trunk-vrf
spec:
  disks:
    - device: /dev/sda
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:04:01"
        hostname: vlan-trunk-vrf
        ip: {address: 192.0.2.14, netmask: 255.255.255.0, gateway: 192.0.2.1}
        name_servers: [192.0.2.53]
    - netboot: {allowPXE: false, allowWorkflow: false}
      dhcp:
        mac: "52:54:00:00:04:02"
  vendorData: |
    network:
      version: 2
      vlans:
        tenant:
          id: 20
          link: port1
          addresses: [203.0.113.142/26, "2001:db8:20::14/64"]
          routes:
            - {to: default, via: 203.0.113.129}
        storage:
          id: 30
          link: port1
          mtu: 9000
          addresses: [198.51.100.142/26]
      vrfs:
        blue:
          table: 20
          interfaces: [tenant]
