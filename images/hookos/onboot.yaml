  - name: apply-bond
    image: "@IMAGE@"
    env:
      - APPLY=boot
      - STATE_DIR=/run/tinknet
    capabilities:
      - all
    binds:
      - /run:/run

