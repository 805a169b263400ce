# A Bottlerocket node on a two-port LACP bond with jumbo frames, and a storage VLAN.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: rocket-1
spec:
  disks:
    - device: /dev/sda
  metadata:
    bonding_mode: 4
  interfaces:
    - netboot:
        allowPXE: true
        allowWorkflow: true
      dhcp:
        mac: "52:54:00:00:00:01"
        hostname: rocket-1
        ip:
          address: 192.0.2.10
          netmask: 255.255.255.0
          gateway: 192.0.2.1
        name_servers: [192.0.2.53]
        time_servers: [192.0.2.123]
    - netboot:
        allowPXE: false
      dhcp:
        mac: "52:54:00:00:00:02"
  vendorData: |
    network:
      version: 2
      bonds:
        bond0:
          mtu: 9000
      vlans:
        storage:
          id: 20
          link: bond0
          mtu: 9000
          addresses: [198.51.100.10/24]
