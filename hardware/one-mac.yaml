# A machine known by one MAC, as a row of EKS Anywhere's hardware.csv makes it. detect-nics finds the
# bond's other ports. For templates/discovered-ports.yaml and templates/eks-anywhere.yaml.
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: one-mac
spec:
  disks:
    - device: /dev/sda
  metadata:
    instance:
      id: "52:54:00:00:61:01"
      hostname: one-mac
      ips:
        - {address: 192.0.2.61, netmask: 255.255.255.0, gateway: 192.0.2.1, family: 4, public: true}
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:61:01"
        hostname: one-mac
        arch: x86_64
        uefi: true
        ip: {address: 192.0.2.61, netmask: 255.255.255.0, gateway: 192.0.2.1, family: 4}
        name_servers: [192.0.2.1]
