# Gateways measure the workers and the stores too, so they are all that Prometheus needs to ask.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: rankcast
    authorization:
      # The value of RANKCAST_METRICS_KEY, or a copy of the data folder's metrics.key. The path is relative to this file.
      credentials_file: metrics.key
    static_configs:
      - targets: ["127.0.0.1:8000"]
