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
      # export that has stopped, in each table that has files_due.
      - alert: OrderlyFilesOverdue
        expr: max by (table) (orderly_table_problem{reason="overdue"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No new or changed file has loaded into {{ $labels.table }} within files_due."

      # This says which, in a table with several sources.
      - alert: OrderlySourceOverdue
        expr: max by (table, source) (orderly_table_source_problem{reason="overdue"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The export from {{ $labels.source }} into {{ $labels.table }} is overdue."

      # For tables without files_due. Fit the time to how often files should come,
      # or drop this rule once every table has files_due.
      - alert: OrderlyNoNewFiles
        expr: |
          time() - max by (table) (orderly_last_file_timestamp_seconds) > 26 * 3600
          unless max by (table) (orderly_table_problem{reason="overdue"}) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "No new or changed file has loaded into {{ $labels.table }} for 26 hours."

      - alert: OrderlyFileRejected
        expr: max by (table) (orderly_table_problem{reason="rejected"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has a rejected file. `orderly status` says why."

      - alert: OrderlyTableEdited
        expr: max by (table) (orderly_table_problem{reason="edited"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} was changed by hand. `orderly status` has the remedy."

      - alert: OrderlyNewColumn
        expr: max by (table) (orderly_table_problem{reason="new_column"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The files of {{ $labels.table }} have a new column that is not loaded. `orderly status` names it."

      - alert: OrderlyRunsFailing
        expr: max by (table) (orderly_table_problem{reason="failing"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The latest run of {{ $labels.table }} failed. `orderly status` has the error."

      - alert: OrderlyDeleteHeldBack
        expr: max by (table) (orderly_table_problem{reason="held"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Content for {{ $labels.table }} is held. `orderly status` says why, and how to answer."

      - alert: OrderlyDeliveryIncomplete
        expr: max by (table) (orderly_table_problem{reason="waiting"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A delivery for {{ $labels.table }} has been incomplete for a day."

      - alert: OrderlyMessagesUnsent
        expr: max by (table) (orderly_messages_unsent) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A receiver under notify does not take the messages about {{ $labels.table }}."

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
