# Equinix Metal's layout: public IPv4 and IPv6 on the bond, and a private address
# whose gateway routes the private subnets.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: equinix
spec:
  disks:
    - device: /dev/sda
  metadata:
    bonding_mode: 4
    custom:
      private_subnets: [198.51.100.0/24]
    instance:
      hostname: equinix
      ips:
        - {address: 203.0.113.3, netmask: 255.255.255.254, gateway: 203.0.113.2, family: 4, public: true, management: true}
        - {address: "2001:db8:2::3", netmask: "ffff:ffff:ffff:ffff:ffff:ffff:ffff:fffe", gateway: "2001:db8:2::2", family: 6, public: true, management: true}
        - {address: 198.51.100.3, netmask: 255.255.255.254, gateway: 198.51.100.2, family: 4, management: true}
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:02:01"
        ip: {address: 203.0.113.3, netmask: 255.255.255.254, gateway: 203.0.113.2}
        name_servers: [192.0.2.53]
    - netboot: {allowPXE: false, allowWorkflow: false}
      dhcp:
        mac: "52:54:00:00:02:02"
