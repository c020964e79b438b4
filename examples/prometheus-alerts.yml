# Alerts on what gemmbench-check.timer publishes. List this file under rule_files in prometheus.yml.
# gemmbench has judged the readings already, so no rule here has a threshold for the hardware.
groups:
  - name: gemmbench
    rules:
      # Wrong answers come and go, so the next pass does not end this alert.
      - alert: GemmbenchWrongResults
        expr: max_over_time(gemmbench_findings{kind="wrong",severity="fail"}[1d]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} gave wrong results in the last day; drain the node"

      # The verdicts of other commands may be about a job or a fleet, and not about this host.
      - alert: GemmbenchNodeFailed
        expr: gemmbench_verdict{command=~"check|burn|memtest",verdict=~"fail|wrong"} == 1
        labels: {severity: critical}
        annotations:
          summary: "The verdict on {{ $labels.host }} is {{ $labels.verdict }}; drain the node"

      - alert: GemmbenchFault
        expr: gemmbench_finding_causes{kind=~"slow|health|drift",severity="fail",peer=""} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} has a fault, whose cause is {{ $labels.cause }}"

      - alert: GemmbenchIncomplete
        expr: gemmbench_verdict{command=~"check|burn|memtest",verdict="incomplete"} == 1
        # A long run says "incomplete" until it ends. The longest check takes about 15 minutes.
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} could not be measured; look for a broken driver or a hung GPU"

      # Two hourly checks in a row must give the warning. Notes on how a check was run are left out.
      - alert: GemmbenchWarning
        expr: gemmbench_finding_causes{severity="warn",cause!~"config|unjudged|other_process"} > 0
        for: 90m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} keeps warning, and the cause is {{ $labels.cause }}"

      # An old pass stays in the file when the timer dies.
      - alert: GemmbenchStale
        expr: |
          time() - gemmbench_run_start_timestamp_seconds{command="check"} > 3 * 3600
            unless on (instance) time() - gemmbench_check_skipped_timestamp_seconds < 3 * 3600
        labels: {severity: warning}
        annotations:
          summary: "The timer on {{ $labels.host }} has published nothing for three hours"

      - alert: GemmbenchUnchecked
        expr: time() - gemmbench_run_start_timestamp_seconds{command="check"} > 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has not been checked for a week; give it an idle hour"

      # This covers a node that never had a verdict, and one whose file or exporter has gone. If some
      # of your nodes have no GPU, add a selector to node_exporter_build_info.
      - alert: GemmbenchMissing
        expr: |
          count by (instance) (
            node_exporter_build_info
              or last_over_time(gemmbench_run_start_timestamp_seconds{command="check"}[1d])
          ) unless on (instance) gemmbench_run_start_timestamp_seconds{command="check"}
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has had no verdict from gemmbench for three hours"
