# A machine whose own layer, a storage VLAN, is in a ConfigMap. For templates/configmap-layer.yaml, on the
# monorepo (v0.18.0 and later); tink v0.12.2 has no spec.references.
#
# References are denied until a rule allows them. Give the controller this one, or put it in the chart's
# deployment.envs.tinkController.referenceAllowListRules:
#
#   --tink-controller-reference-allow-list-rules='{"source":{"namespace":["tinkerbell"]},"reference":{"namespace":["tinkerbell"],"resource":["configmaps"],"name":[{"prefix":"network-"}]}}'
#
# The controller's service account must also be allowed to get the ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: network-configmap-layer
  namespace: tinkerbell
data:
  config: |
    vlans:
      storage:
        id: 30
        link: bond0
        addresses: [198.51.100.63/24]
---
apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: configmap-layer
  namespace: tinkerbell
spec:
  references:
    network: {version: v1, resource: configmaps, namespace: tinkerbell, name: network-configmap-layer}
  disks:
    - device: /dev/sda
  metadata:
    bonding_mode: 4
  interfaces:
    - netboot: {allowPXE: true, allowWorkflow: true}
      dhcp:
        mac: "52:54:00:00:63:01"
        hostname: configmap-layer
        ip: {address: 192.0.2.63, netmask: 255.255.255.0, gateway: 192.0.2.1, family: 4}
        name_servers: [192.0.2.1]
    - netboot: {allowPXE: false}
      dhcp:
        mac: "52:54:00:00:63:02"
