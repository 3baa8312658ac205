# Gateways measure the workers and the stores too, so they are all that Prometheus needs to ask.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: rankcast
    static_configs:
      - targets: ["127.0.0.1:8000"]
