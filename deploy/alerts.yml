groups:
  - name: rankcast
    rules:
      - alert: RankcastGatewayDown
        expr: up{job="rankcast"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The gateway at {{ $labels.instance }} does not answer. Its screens must move to another.

      - alert: RankcastScoreLogDown
        expr: min(rankcast_store_up{store="log"}) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: A gateway cannot use the score log, so reports get 503. Check Kafka, or the log's Redis.

      - alert: RankcastRankingsDown
        expr: min(rankcast_store_up{store="redis"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Rankings cannot be read, and screens hold their last table. Check Redis, then the ledger worker, which rebuilds it.

      - alert: RankcastLedgerDown
        expr: min(rankcast_store_up{store="postgres"}) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: PostgreSQL cannot be reached. Boards stay live, but corrections and closed periods get 503.

      - alert: RankcastRankingsBehind
        expr: max(rankcast_worker_lag_seconds{worker="apply"}) > 2
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Results wait {{ $value | humanizeDuration }} to be ranked. Check the apply workers, and whether Redis is full.

      - alert: RankcastLedgerBehind
        expr: max(rankcast_worker_lag_seconds{worker="ledger"}) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The ledger is {{ $value | humanizeDuration }} behind. Corrections wait, and the log grows. Check the ledger workers.

      - alert: RankcastIntakeBehind
        expr: max(rankcast_intake_backlog_records) > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} records of the public topic wait to be admitted. Check the intake workers."

      - alert: RankcastWebhookFailing
        expr: max by (webhook) (rankcast_webhook_failures) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The webhook {{ $labels.webhook }} takes no events, so they wait. GET /v1/webhooks gives its last error.

      - alert: RankcastPushSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(rankcast_report_to_push_seconds_bucket[5m]))) > 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Reports take over two seconds to reach the screens of {{ $labels.instance }}. Unless rankings are behind, add gateways.

      - alert: RankcastCallsShed
        expr: sum(rate(rankcast_refusals_total{code="unavailable"}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Callers keep getting 503. A store is down, or the gateways are overloaded.

      - alert: RankcastInternalErrors
        expr: sum by (instance) (increase(rankcast_refusals_total{code="internal"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The gateway at {{ $labels.instance }} answered 500. Its log has the cause.

      - alert: RankcastRecordsSetAside
        expr: max(delta(rankcast_rejected_records[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: Records were set aside. GET /v1/rejected gives the reasons.
