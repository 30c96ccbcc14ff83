#include "device/cpu/crew.h"

#include "base/memory.h"
#include "base/thread.h"
#include "device/cpu/runner.h"

/* A member is never freed. Its thread sleeps unless it has an order. */
typedef struct sl_member {
    struct sl_member *older;    /* Among all members. */
    struct sl_member *teammate; /* In the launch that has taken it. */
    uint32_t fork_depth;
    _Atomic bool taken;
    _Atomic bool busy; /* With the order below. */
    sl_bell bell;      /* Rings when that changes. */
    const sl_launch *launch;
    uint64_t tile, count;
    sl_status status;
} sl_member;

static sl_member *_Atomic members;

static void await_state(sl_member *member, bool busy) {
    while (member->busy != busy) {
        uint32_t ticket = sl_bell_listen(&member->bell);
        if (member->busy != busy)
            sl_bell_sleep(&member->bell, ticket, SL_FOREVER);
    }
}

static void set_state(sl_member *member, bool busy) {
    member->busy = busy;
    sl_bell_ring(&member->bell);
}

static sl_status work(const sl_launch *launch, uint64_t tile, uint64_t count) {
    return count ? sl_run_tiles(launch, tile, count) : sl_equip_runner(launch);
}

static void *serve(void *data) {
    sl_member *member = data;
    for (;;) {
        await_state(member, true);
        member->status = work(member->launch, member->tile, member->count);
        set_state(member, false);
    }
    return NULL;
}

static sl_status hire(sl_member **out) {
    sl_member *member = sl_calloc(1, sizeof *member);
    if (!member)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a cooperative launch");
    *member = (sl_member){.fork_depth = sl_fork_depth(), .taken = true};
    pthread_t thread;
    sl_status status = sl_thread_start(&thread, "sealevel-crew", serve, member);
    if (status != SL_OK) {
        sl_free(member);
        return status;
    }
    pthread_detach(thread);
    while (!atomic_compare_exchange_weak(&members, &member->older, member)) {
    }
    *out = member;
    return SL_OK;
}

static sl_status gather(uint64_t size, sl_member **team) {
    sl_member *candidate = members;
    for (uint64_t i = 0; i < size; i++) {
        while (candidate && (candidate->fork_depth != sl_fork_depth() || atomic_exchange(&candidate->taken, true)))
            candidate = candidate->older;
        sl_member *member = candidate;
        if (!member)
            SL_TRY(hire(&member));
        member->teammate = *team;
        *team = member;
    }
    return SL_OK;
}

/* Has the caller and each member run `count` tiles. With none, they only get the memory that a tile needs. */
static sl_status run_round(sl_member *team, const sl_launch *launch, uint64_t count) {
    uint64_t tile = 0;
    for (sl_member *member = team; member; member = member->teammate) {
        member->launch = launch;
        member->tile = ++tile;
        member->count = count;
        set_state(member, true);
    }
    sl_status status = work(launch, 0, count);
    for (sl_member *member = team; member; member = member->teammate) {
        await_state(member, false);
        if (member->status != SL_OK)
            status = sl_fail(member->status, "out of memory for the groups of a cooperative launch");
    }
    return status;
}

sl_status sl_run_together(const sl_launch *launch, uint64_t tiles) {
    sl_member *team = NULL;
    sl_status status = gather(tiles - 1, &team);
    for (uint64_t count = 0; count <= 1 && status == SL_OK; count++)
        status = run_round(team, launch, count);
    for (sl_member *next; team; team = next) {
        next = team->teammate;
        team->taken = false;
    }
    return status;
}
