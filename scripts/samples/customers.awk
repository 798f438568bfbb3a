# Invented phone customers, of three kinds. They leave more often if they are new, pay more, call
# support or have no yearly contract.
function max(bound, value) { return value < bound ? bound : value }

BEGIN {
    split("24 43 66", ages)
    split("10 34 58", tenures)
    split("38 62 9", gigabytes)
    split("0.15 0.55 0.7", yearly_fractions)
    split("basic,plus,plus plus,family,family basic,basic,plus", plans)
    fees["basic"] = 15; fees["plus"] = 28; fees["family"] = 45

    print "age,months,plan,contract,data_gb,support_calls,monthly_bill,churned"
    for (row = 0; row < 1200; row++) {
        kind = pick("1,2,3")
        age = max(18, int(ages[kind] + 5 * normal() + 0.5))
        months = max(1, int(tenures[kind] + 7 * normal() + 0.5))
        data = max(0, gigabytes[kind] + 6 * normal())
        plan = pick(plans[kind])
        yearly = uniform() < yearly_fractions[kind] + 0
        calls = int(6 * uniform() ^ 2)
        bill = fees[plan] + 0.4 * data - 5 * yearly + 4 * normal()
        risk = -1.6 - 0.05 * months + 0.03 * bill + 0.95 * calls - 2.2 * yearly
        churned = uniform() < 1 / (1 + exp(-risk))
        if (uniform() < 0.04)
            age = ""
        printf "%s,%d,%s,%s,%.1f,%d,%.2f,%s\n", age, months, plan, yearly ? "yearly" : "monthly",
            data, calls, bill, churned ? "yes" : "no"
    }
}
