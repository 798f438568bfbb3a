# For fitd-litestream.service on the primary, which sets both variables. Install it in /etc/fitd.
# Replicas have no use for datasets.db, so it is not copied.

# The unit takes the snapshots, at moments when no checkpoint can spoil them.
snapshot:
  interval: 876000h
  retention: 48h

dbs:
  - path: ${STATE_DIRECTORY}/models.db
    # Litestream must checkpoint only when fitd asks, which fitd does by making the file look older
    # than checkpoint-interval. Writes wait meanwhile, for about two monitor-intervals.
    checkpoint-interval: 175200h
    min-checkpoint-page-count: 1000000000
    truncate-page-n: 1000000000
    monitor-interval: 100ms
    replica:
      url: ${MODELS_URL}
      sync-interval: 1s
