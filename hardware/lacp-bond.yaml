# Two ports in an LACP bond, with one static address. With ADDRESSING=dhcp the
# bond asks for it instead, using the PXE port's MAC.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: lacp-bond
spec:
  disks:
    - device: /dev/sda
  metadata:
    bonding_mode: 4
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:01:01"
        hostname: lacp-bond
        ip: {address: 192.0.2.11, netmask: 255.255.255.0, gateway: 192.0.2.1}
        name_servers: [192.0.2.53]
    - netboot: {allowPXE: false, allowWorkflow: false}
      dhcp:
        mac: "52:54:00:00:01:02"
