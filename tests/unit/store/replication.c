#include "fitd/store/replication.h"

#include "support/daemon.h"

TEST(a_store_that_nothing_copies_writes_no_heartbeat)
{
    g_autoptr(Store) store = NULL;
    Error err;
    int64_t beat;
    assert_ok(store_open(temporary_folder(), &store, &err));
    assert_ok(store_write_heartbeat(store, &err));
    assert_ok(store_read_heartbeat(store, &beat, &err));
    ck_assert_int_eq(beat, 0);
}
