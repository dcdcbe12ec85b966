# Example alert rules for Prometheus. Name this file under `rule_files` in prometheus.yml.
groups:
  - name: solverd
    rules:
      - alert: SolverdIsDown
        expr: time() - solverd_last_heartbeat_timestamp_seconds > 120
        labels: {severity: critical}
        annotations:
          summary: "solverd {{ $labels.spool }} on {{ $labels.instance }} has stopped or hangs."
      - alert: SolverdHasNoMetrics
        expr: absent(solverd_last_heartbeat_timestamp_seconds)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No metrics of solverd arrive. Check the link in the textfile collector's folder."
      - alert: SolverdIsHeldUp
        expr: solverd_held_files > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The machine holds up {{ $value }} files. `solverd status` says why."
      - alert: SolverdFileIsStuck
        expr: solverd_oldest_waiting_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: "A file has waited for {{ $value | humanizeDuration }}. `solverd status` says why."
      - alert: SolverdQuarantineGrows
        expr: solverd_quarantine_files > solverd_quarantine_files offset 1h
        labels: {severity: info}
        annotations:
          summary: "The quarantine has grown to {{ $value }} files. `solverd status` lists them."
      - alert: SolverdHookFails
        expr: increase(solverd_hook_failures_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A hook has failed in the last hour. The daemon's log has its error."
