# Example Prometheus alert rules for `orderly serve`, scraped as job "orderly".
groups:
  - name: orderly
    rules:
      - alert: OrderlyDown
        expr: absent(up{job="orderly"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of orderly answers.

      - alert: OrderlyDatabaseDown
        expr: orderly_database_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its database."

      - alert: OrderlyTableStale
        expr: max by (table) (orderly_table_stale) == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.table }} has never loaded, or not within fresh_within."

      # A sweep that finds nothing new still counts as a success. This catches an
      # export that has stopped; fit the window to how often files should come.
      - alert: OrderlyNoNewFiles
        expr: sum by (table) (increase(orderly_files_total{outcome="loaded"}[26h])) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "No file has loaded into {{ $labels.table }} for 26 hours."

      - alert: OrderlyFileRejected
        expr: max by (table) (orderly_manifest_files{status="rejected"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has {{ $value }} rejected files. `orderly status` says why."

      - alert: OrderlyRunsFailing
        expr: sum by (table) (increase(orderly_runs_total{status="failed"}[1h])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A run of {{ $labels.table }} failed in the last hour. See orderly.runs."

      - alert: OrderlyQueueStuck
        expr: max by (table) (min_over_time(orderly_queue_depth[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The queue of {{ $labels.table }} is not emptying."

      - alert: OrderlySourceDown
        expr: orderly_source_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets no events from {{ $labels.source }}."

      - alert: OrderlyReplicaOutdated
        expr: orderly_table_halted == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Restart {{ $labels.instance }} with the current settings for {{ $labels.table }}."
