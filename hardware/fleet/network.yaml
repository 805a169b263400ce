# Defaults for a whole fleet, which a template passes as NETWORK_CONFIG. Each
# machine's address moves from its port to the bond.
network:
  version: 2
  bonds:
    bond0:
      interfaces: [port0, port1]
      parameters: {mode: 802.3ad, lacp-rate: fast, transmit-hash-policy: layer3+4}
      mtu: 9000
      nameservers:
        addresses: [192.0.2.53]
        search: [example.org]
      routes:
        - {to: 198.51.100.192/26, via: 192.0.2.2}
