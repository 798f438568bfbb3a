# Alert rules for Prometheus: name this file under `rule_files`. docs/monitoring.md says what to do
# about each alert.
groups:
  - name: fitd
    rules:
      - alert: FitdDrift
        expr: max by (job, model, version) (fitd_drifted_features and fitd_drift_rows >= 500) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} columns of {{ $labels.model }}@{{ $labels.version }} have drifted"

      - alert: FitdPredictionDrift
        expr: max by (job, model, version) (fitd_drifted_prediction and fitd_drift_rows >= 500) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The predictions of {{ $labels.model }}@{{ $labels.version }} have drifted"

      # Higher scores are better, and some are negative. A tenth of an r2 near 0 is only noise.
      - alert: FitdAccuracyFalling
        expr: |
          fitd_model_validation_score - fitd_model_recent_score
              > 0.1 * abs(fitd_model_validation_score)
            unless fitd_model_validation_score{metric="r2"} - fitd_model_recent_score < 0.05
            and on (job, instance, model) fitd_model_recent_labelled_rows >= 200
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: >-
            The {{ $labels.metric }} of {{ $labels.model }} is {{ $value | printf "%.3g" }} worse
            than in validation

      - alert: FitdPromotionRefused
        expr: fitd_model_promotion_refused == 1
        labels:
          severity: warning
        annotations:
          summary: "A new version of {{ $labels.model }} was refused"

      - alert: FitdTrainingFailed
        expr: fitd_model_training_failed == 1
        labels:
          severity: warning
        annotations:
          summary: "The latest training of {{ $labels.model }} failed"

      - alert: FitdReplicaLagging
        expr: fitd_replica_lag_seconds > 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizeDuration }} behind the primary"

      # Such a replica may have no lag to report.
      - alert: FitdReplicaCopyUnusable
        expr: fitd_replica_copy_readable == 0 or fitd_replica_copy_damaged == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The copy on {{ $labels.instance }} is unreadable or damaged"

      - alert: FitdReplicaSpoolStuck
        expr: fitd_spool_age_seconds > 600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot send what it has served to the primary"

      # `increase` misses the rows that a new series starts with, so the second line finds those.
      - alert: FitdLogDroppingRows
        expr: |
          increase(fitd_log_dropped_rows_total[15m]) > 0
            or (fitd_log_dropped_rows_total > 0 unless fitd_log_dropped_rows_total offset 15m)
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has dropped rows from the prediction log"
