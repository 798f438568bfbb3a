# Invented text messages of three phrases, a fifth of them spam. A few phrases come from the other
# class, so that the classes overlap.
BEGIN {
    phrases["spam"] = "you have won a prize,claim your cash today,free entry,click this link," \
        "offer ends tonight,reply YES to win,cheap loans,点击链接,免费领取大奖"
    phrases["ham"] = "see you at lunch,running a bit late,call me when you are home," \
        "can you buy milk,the meeting has moved,thanks for yesterday,are you free tonight," \
        "明天上午开会,别迟到"

    print "text,label"
    for (row = 0; row < 600; row++) {
        label = uniform() < 0.2 ? "spam" : "ham"
        other = label == "spam" ? "ham" : "spam"
        for (i = 0; i < 3; i++)
            printf "%s%s", pick(phrases[uniform() < 0.07 ? other : label]), i < 2 ? ". " : ""
        print "," label
    }
}
