# The two steps of HookOS's template that the overlay goes between.
onboot:
  - name: udev
    image: udev

  - name: dhcpcd-once
    image: dhcpcd
