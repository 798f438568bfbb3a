# Invented visits to six stores, as NDJSON. The store, the hour and an empty income all matter.
BEGIN {
    for (row = 0; row < 150; row++) {
        store = 1 + row % 6
        hour = pick("09,12,15")
        income = uniform() < 0.2 ? "null" : int(20 + 60 * uniform())
        risk = 0.1 + 0.25 * (store % 2) + 0.2 * (hour == "09") + 0.4 * (income == "null")
        printf "{\"store_id\": %d, ", store
        printf "\"at\": \"2024-02-%02dT%s:00-05:00\", ", 1 + row % 28, hour
        printf "\"income\": %s, \"paid\": %s}\n", income, uniform() < risk ? "false" : "true"
    }
}
