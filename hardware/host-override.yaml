# One host that differs from its fleet. The template passes fleet/network.yaml as
# NETWORK_CONFIG; this Hardware adds a route and changes an MTU.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: host-override
spec:
  disks:
    - device: /dev/sda
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:05:01"
        hostname: host-override
        ip: {address: 192.0.2.15, netmask: 255.255.255.0, gateway: 192.0.2.1}
    - netboot: {allowPXE: false, allowWorkflow: false}
      dhcp:
        mac: "52:54:00:00:05:02"
  vendorData: |
    network:
      bonds:
        bond0:
          mtu: 4000
          routes:
            - {to: 203.0.113.192/26, via: 192.0.2.3}
