# A machine with only the public port, for the same template as public-private.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: public-only
spec:
  disks:
    - device: /dev/sda
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:03:11"
        hostname: public-only
        ip: {address: 203.0.113.78, netmask: 255.255.255.192, gateway: 203.0.113.65}
        name_servers: [192.0.2.53]
