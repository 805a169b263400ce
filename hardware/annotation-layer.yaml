# A machine whose own layer, a storage VLAN, is in an annotation. For templates/lacp.yaml.
#
# Only the monorepo (v0.18.0 and later) shows annotations to a Template. Under tink v0.12.2 this machine
# would get its bond without the VLAN, and no step could tell: use vendorData there.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: annotation-layer
  annotations:
    tinknet/network-config: |
      vlans:
        storage:
          id: 30
          link: bond0
          addresses: [198.51.100.62/24]
spec:
  disks:
    - device: /dev/sda
  metadata:
    bonding_mode: 4
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:62:01"
        hostname: annotation-layer
        ip: {address: 192.0.2.62, netmask: 255.255.255.0, gateway: 192.0.2.1, family: 4}
        name_servers: [192.0.2.1]
    - netboot: {allowPXE: false}
      dhcp:
        mac: "52:54:00:00:62:02"
