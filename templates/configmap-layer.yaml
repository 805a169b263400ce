# An LACP bond, and over it the ConfigMap that the machine's spec.references.network names.
# A reference that is denied or missing fails the rendering.
apiVersion: tinkerbell.org/v1alpha1
kind: Template
metadata:
  name: tinknet-configmap-layer
spec:
  data: |
    {{- /* Tinkerbell logs each step's environment, so only Hardware's network fields go there. */}}
    {{- $all := .Hardware.Metadata | toJson | fromJson }}
    {{- $meta := pick $all "bonding_mode" "custom" }}
    {{- $_ := set $meta "instance" (pick (dig "instance" dict $all) "hostname" "ips" "tags") }}
    {{- $ports := .Hardware.Interfaces | toJson | fromJson }}
    {{- range $ports }}{{ $_ := set . "netboot" (pick (dig "netboot" dict .) "allowPXE") }}{{ end }}
    {{- $vendor := regexFind "(?is).*network.*" .Hardware.VendorData }}
    {{- $spec := dict "interfaces" $ports "metadata" $meta "vendorData" $vendor }}
    {{- $annotations := pick (dig "hardware" "metadata" "annotations" dict .) "tinknet/network-config" }}
    version: "0.1"
    name: configmap-layer
    global_timeout: 1800
    tasks:
      - name: install
        worker: "{{ .device_1 }}"
        volumes: ["/dev:/dev", "/worker:/worker"]
        environment:
          DEST_DISK: "{{ index .Hardware.Disks 0 }}"
          HARDWARE: |
            {{ dict "kind" "Hardware" "metadata" (dict "annotations" $annotations) "spec" $spec | toJson }}
          BOND_MODE: 802.3ad
          {{- if dig "hardware" "spec" "references" "network" "" . }}
          NETWORK_CONFIG: {{ .references.network.data.config | quote }}
          {{- end }}
        actions:
          - name: stream image
            image: quay.io/tinkerbell/actions/image2disk:latest
            timeout: 900
            environment:
              IMG_URL: {{ .image_url | quote }}
              COMPRESSED: "true"
          - name: write network
            image: "{{ .registry }}/tinknet/write-bond-config:{{ .version }}"
            timeout: 120
          - name: reboot
            image: ghcr.io/jacobweinstock/waitdaemon:latest
            timeout: 90
            pid: host
            command: [reboot]
            volumes: ["/var/run/docker.sock:/var/run/docker.sock"]
            environment:
              IMAGE: alpine
              WAIT_SECONDS: "10"
