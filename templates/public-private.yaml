# A public port with the only default route, and a private one that carries the Kubernetes node's
# address and the private subnets. A machine with only the public port uses that.
apiVersion: tinkerbell.org/v1alpha1
kind: Template
metadata:
  name: tinknet-public-private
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
    name: public-private
    global_timeout: 1800
    tasks:
      - name: install
        worker: "{{ .device_1 }}"
        volumes: ["/dev:/dev", "/worker:/worker"]
        environment:
          DEST_DISK: "{{ index .Hardware.Disks 0 }}"
          HARDWARE: |
            {{ dict "kind" "Hardware" "metadata" (dict "annotations" $annotations) "spec" $spec | toJson }}
          PRIVATE_SUBNETS: {{ .private_subnets | quote }}
          NODE_INTERFACE: port1,port0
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
