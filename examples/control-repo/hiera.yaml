version: 5
defaults:
  datadir: data
  data_hash: yaml_data
hierarchy:
  - name: Each machine
    path: "nodes/%{trusted.certname}.yaml"
  - name: All machines
    path: common.yaml
  - name: Secrets
    path: secrets.yaml
