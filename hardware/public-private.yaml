# A public port with the only default route, and a private one for pod traffic.
# With PRIVATE_SUBNETS=198.51.100.0/24 those go through the private gateway.
# Without it, a source rule sends replies from the private address back there.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: public-private
spec:
  disks:
    - device: /dev/sda
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:03:01"
        hostname: public-private
        ip: {address: 203.0.113.77, netmask: 255.255.255.192, gateway: 203.0.113.65}
        name_servers: [192.0.2.53]
    - netboot: {allowPXE: false, allowWorkflow: false}
      dhcp:
        mac: "52:54:00:00:03:02"
        ip: {address: 198.51.100.77, netmask: 255.255.255.192, gateway: 198.51.100.65}
