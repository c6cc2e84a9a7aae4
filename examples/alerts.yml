# Prometheus alert rules for `vecberg serve`. The thresholds are starting points.
groups:
  - name: vecberg
    rules:
      - alert: VecbergRecallLow
        expr: vecberg_sampled_recall_failing_groups > 0
        for: 15m
        annotations:
          summary: "Real queries on {{ $labels.table }} miss too many neighbours"
      - alert: VecbergIndexLagging
        expr: vecberg_index_lag_seconds > 1800
        for: 10m
        annotations:
          summary: "{{ $labels.table }} has had files outside its index for over half an hour"
      - alert: VecbergIndexStale
        expr: vecberg_index_stale_segments > 0
        for: 1h
        annotations:
          summary: "Stale segments of {{ $labels.table }} are not being rebuilt"
      - alert: VecbergIndexUnusable
        expr: >
          sum by (table, reason)
          (rate(vecberg_search_fallbacks_total{reason=~"the index is .*", reason!~".*stale"}[5m])) > 0
        for: 10m
        annotations:
          summary: "Searches of {{ $labels.table }} scan, because {{ $labels.reason }}"
      - alert: VecbergSearchSlow
        expr: >
          histogram_quantile(0.95, sum by (table, le) (rate(vecberg_search_seconds_bucket[5m]))) > 0.1
        for: 10m
        annotations:
          summary: "The p95 of searches on {{ $labels.table }} is over 100 ms"
      - alert: VecbergRequestsFailing
        expr: >
          sum(rate(vecberg_http_requests_total{status=~"429|5.."}[5m]))
          / sum(rate(vecberg_http_requests_total[5m])) > 0.01
        for: 5m
        annotations:
          summary: "Over 1% of requests fail or are refused for overload"
      - alert: VecbergCommitsContended
        expr: >
          sum by (table) (rate(vecberg_commit_retries_total[15m]))
          > 3 * sum by (table) (rate(vecberg_commits_total[15m]))
        for: 15m
        annotations:
          summary: "Writes to {{ $labels.table }} lose over three races each"
      - alert: VecbergUpkeepFailing
        expr: increase(vecberg_upkeep_failures_total[30m]) > 3
        annotations:
          summary: "Upkeep of {{ $labels.table }} keeps failing; see upkeep_failed in the log"
      - alert: VecbergUpkeepStalled
        expr: time() - vecberg_upkeep_finished_timestamp_seconds > 6 * 3600
        annotations:
          summary: "Upkeep has not finished a round for six hours"
      - alert: VecbergIndexGarbage
        expr: vecberg_index_unreferenced_bytes > 2 * vecberg_index_puffin_bytes + 1e9
        for: 4d
        annotations:
          summary: "Unreferenced index files of {{ $labels.table }} pile up; run vecberg optimize"
