# For `promtool test rules`. Each case has series that must alert beside others that must not.
rule_files:
  - ../../conf/alerts.yml
evaluation_interval: 1m

tests:
  - name: drift must last, and rest on enough rows
    interval: 1m
    input_series:
      - { series: 'fitd_drifted_features{model="shifted", version="2", instance="a"}', values: 1x70 }
      - { series: 'fitd_drift_rows{model="shifted", version="2", instance="a"}', values: 500x70 }
      - { series: 'fitd_drifted_features{model="shifted", version="2", instance="b"}', values: 3x70 }
      - { series: 'fitd_drift_rows{model="shifted", version="2", instance="b"}', values: 900x70 }
      - { series: 'fitd_drifted_features{model="few"}', values: 3x70 }
      - { series: 'fitd_drift_rows{model="few"}', values: 499x70 }
      - { series: 'fitd_drifted_features{model="brief"}', values: 3x30 0x40 }
      - { series: 'fitd_drift_rows{model="brief"}', values: 900x70 }
      - { series: 'fitd_drifted_prediction{model="shifted", version="2", instance="b"}', values: 1x70 }
      - { series: 'fitd_drifted_prediction{model="few"}', values: 1x70 }
      - { series: 'fitd_drifted_prediction{model="brief"}', values: 1x30 0x40 }
    alert_rule_test:
      - { alertname: FitdDrift, eval_time: 25m }
      - { alertname: FitdPredictionDrift, eval_time: 25m }
      - alertname: FitdPredictionDrift
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: warning, model: shifted, version: "2" }
            exp_annotations: { summary: The predictions of shifted@2 have drifted }
      - alertname: FitdDrift
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: warning, model: shifted, version: "2" }
            exp_annotations: { summary: 3 columns of shifted@2 have drifted }

  - name: a score must fall by a tenth, on enough rows
    interval: 1m
    input_series:
      - { series: 'fitd_model_validation_score{model="fallen", metric="auc"}', values: 0.9x70 }
      - { series: 'fitd_model_recent_score{model="fallen", metric="auc"}', values: 0.7x70 }
      - { series: 'fitd_model_recent_labelled_rows{model="fallen", metric="auc"}', values: 200x70 }
      - { series: 'fitd_model_validation_score{model="slight", metric="auc"}', values: 0.9x70 }
      - { series: 'fitd_model_recent_score{model="slight", metric="auc"}', values: 0.82x70 }
      - { series: 'fitd_model_recent_labelled_rows{model="slight", metric="auc"}', values: 900x70 }
      - { series: 'fitd_model_validation_score{model="few", metric="auc"}', values: 0.9x70 }
      - { series: 'fitd_model_recent_score{model="few", metric="auc"}', values: 0.5x70 }
      - { series: 'fitd_model_recent_labelled_rows{model="few", metric="auc"}', values: 199x70 }
      - { series: 'fitd_model_validation_score{model="weak", metric="r2"}', values: 0.1x70 }
      - { series: 'fitd_model_recent_score{model="weak", metric="r2"}', values: 0.07x70 }
      - { series: 'fitd_model_recent_labelled_rows{model="weak", metric="r2"}', values: 900x70 }
      - { series: 'fitd_model_validation_score{model="bill", metric="r2"}', values: 0.6x70 }
      - { series: 'fitd_model_recent_score{model="bill", metric="r2"}', values: -0.2x70 }
      - { series: 'fitd_model_recent_labelled_rows{model="bill", metric="r2"}', values: 900x70 }
      - { series: 'fitd_model_validation_score{model="steady", metric="mae"}', values: -10x70 }
      - { series: 'fitd_model_recent_score{model="steady", metric="mae"}', values: -10.5x70 }
      - { series: 'fitd_model_recent_labelled_rows{model="steady", metric="mae"}', values: 900x70 }
    alert_rule_test:
      - { alertname: FitdAccuracyFalling, eval_time: 55m }
      - alertname: FitdAccuracyFalling
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: warning, model: fallen, metric: auc }
            exp_annotations: { summary: The auc of fallen is 0.2 worse than in validation }
          - exp_labels: { severity: warning, model: bill, metric: r2 }
            exp_annotations: { summary: The r2 of bill is 0.8 worse than in validation }

  - name: the first refusal or failure alerts at once, until it is put right
    interval: 1m
    input_series:
      - { series: 'fitd_model_promotion_refused{model="a"}', values: _ _ 1 1 0 }
      - { series: 'fitd_model_promotion_refused{model="b"}', values: 0x4 }
      - { series: 'fitd_model_training_failed{model="a"}', values: 0x4 }
      - { series: 'fitd_model_training_failed{model="b"}', values: _ _ 1 1 0 }
    alert_rule_test:
      - alertname: FitdPromotionRefused
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, model: a }
            exp_annotations: { summary: A new version of a was refused }
      - alertname: FitdTrainingFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, model: b }
            exp_annotations: { summary: The latest training of b failed }
      - { alertname: FitdPromotionRefused, eval_time: 4m }
      - { alertname: FitdTrainingFailed, eval_time: 4m }

  - name: a replica's trouble must last
    interval: 1m
    input_series:
      - { series: 'fitd_replica_lag_seconds{instance="stuck"}', values: 0+60x10 }
      - { series: 'fitd_replica_lag_seconds{instance="brief"}', values: 1x7 90 150 210 }
      - { series: 'fitd_replica_copy_readable{instance="brief"}', values: 1x8 0 0 }
      - { series: 'fitd_replica_copy_readable{instance="lost"}', values: 0x10 }
      - { series: 'fitd_replica_copy_damaged{instance="lost"}', values: 0x10 }
      - { series: 'fitd_replica_copy_readable{instance="torn"}', values: 1x10 }
      - { series: 'fitd_replica_copy_damaged{instance="torn"}', values: 1x10 }
    alert_rule_test:
      - alertname: FitdReplicaLagging
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, instance: stuck }
            exp_annotations: { summary: stuck is 10m 0s behind the primary }
      - alertname: FitdReplicaCopyUnusable
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, instance: lost }
            exp_annotations: { summary: The copy on lost is unreadable or damaged }
          - exp_labels: { severity: critical, instance: torn }
            exp_annotations: { summary: The copy on torn is unreadable or damaged }

  - name: a spool's oldest batch has waited long
    interval: 1m
    input_series:
      - { series: 'fitd_spool_age_seconds{instance="stuck"}', values: 0+60x11 }
      - { series: 'fitd_spool_age_seconds{instance="busy"}', values: 2x11 }
    alert_rule_test:
      - alertname: FitdReplicaSpoolStuck
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, instance: stuck }
            exp_annotations: { summary: stuck cannot send what it has served to the primary }

  - name: rows were dropped lately, also by a series that is new
    interval: 1m
    input_series:
      - { series: 'fitd_log_dropped_rows_total{instance="rising"}', values: 0x24 7x30 }
      - { series: 'fitd_log_dropped_rows_total{instance="new"}', values: _x25 7x30 }
      - { series: 'fitd_log_dropped_rows_total{instance="restarted"}', values: 7x24 0x30 }
    alert_rule_test:
      - alertname: FitdLogDroppingRows
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, instance: rising }
            exp_annotations: { summary: rising has dropped rows from the prediction log }
          - exp_labels: { severity: warning, instance: new }
            exp_annotations: { summary: new has dropped rows from the prediction log }
      - { alertname: FitdLogDroppingRows, eval_time: 50m }
