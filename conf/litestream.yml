# For fitd-litestream.service on the primary, which sets both variables. Install it in /etc/fitd.
# Replicas have no use for datasets.db, so it is not copied.

dbs:
  - path: ${STATE_DIRECTORY}/models.db
    replica:
      url: ${MODELS_URL}
      sync-interval: 1s
