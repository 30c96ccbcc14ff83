/* Finds faster code for a kernel that proves hot. In the background, it is compiled again for the arguments that have
 * not been changing, and then in other gang shapes. Each rival takes turns with the best so far on the program's own
 * launches, and the faster one stays. All give the same bits, and no launch waits or runs twice. */
#pragma once

#include "core/command.h"

typedef struct sl_tuner sl_tuner;
struct sl_context;
struct sl_module;

/* Gives the code a tuner, which lives in the arena, unless tuning is off or there is no memory for it. */
void sl_tuner_attach(sl_arena *arena, struct sl_module *module, sl_binary *plain);

/* Fills in launch->objects from the allocations as they are now. */
void sl_describe_objects(struct sl_context *context, sl_launch *launch);

/* One run of a launch. */
typedef struct {
    const sl_binary *binary; /* To run in place of the launch's own. */
    bool timed;              /* The device is to call sl_tuner_report when the launch has ended. */
    struct sl_contest *contest;
} sl_turn;

/* Takes no lock once the choice is made. */
sl_turn sl_tuner_pick(const sl_launch *launch);
/* `busy_ns` adds up the time of all threads. */
void sl_tuner_report(const sl_launch *launch, sl_turn turn, uint64_t busy_ns);
