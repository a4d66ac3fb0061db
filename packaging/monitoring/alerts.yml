# SPDX-License-Identifier: GPL-2.0
#
# Prometheus alert rules for the metrics of "trace-reader stats --format prometheus".
groups:
  - name: xprt-trace
    rules:
      - alert: NfsRequestStuck
        expr: >-
          max by (instance, mount, host) (xprt_trace_oldest_request_age_seconds) > 60
        labels:
          severity: critical
        annotations:
          summary: >-
            An NFS request on {{ $labels.instance }} has been open for over a minute.
          description: >-
            Run "trace-reader top" on that host to see who waits, and for what.

      - alert: NfsSlowRequests
        expr: >-
          1 - sum by (instance, mount) (rate(xprt_trace_request_duration_seconds_bucket{le=~"1|1.0"}[5m]))
          / sum by (instance, mount) (rate(xprt_trace_request_duration_seconds_count[5m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            Over 1% of the NFS requests on {{ $labels.instance }} take more than a second.
          description: >-
            Record with "trace-reader record --group all", and run "trace-reader explain".

      - alert: NfsUnexpectedErrors
        expr: >-
          sum by (instance, mount) (rate(xprt_trace_unexpected_errors_total[5m]))
          / sum by (instance, mount) (rate(xprt_trace_requests_total[5m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            Over 1% of the NFS requests on {{ $labels.instance }} fail.
          description: >-
            Run "trace-reader stats --errors --by proc,status" on that host.

      - alert: NfsReconnects
        expr: >-
          sum by (instance, peer, cause) (increase(xprt_trace_reconnects_total{cause!="idle"}[15m])) > 3.5
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} keeps reconnecting to {{ $labels.peer }}.
          description: >-
            Record with "trace-reader record --ring 64M --trigger disconnect".

      - alert: NfsCannotConnect
        expr: >-
          sum by (instance, peer) (increase(xprt_trace_connect_failures_total[3m])) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.instance }} cannot connect to {{ $labels.peer }}.
          description: >-
            Check that the NFS server runs, and the network between the two.

      - alert: NfsTraceLosesEvents
        expr: >-
          sum by (instance) (increase(xprt_trace_losses_total[15m])) > 0
        labels:
          severity: info
        annotations:
          summary: >-
            trace-reader on {{ $labels.instance }} loses events.
          description: >-
            Raise its --buffer-size, or add --light.

      - alert: NfsTraceStale
        expr: >-
          time() - node_textfile_mtime_seconds{file=~".*xprt-trace.*"} > 300
        labels:
          severity: warning
        annotations:
          summary: >-
            trace-reader on {{ $labels.instance }} has stopped writing its metrics.
          description: >-
            Start it again, or delete its file.
