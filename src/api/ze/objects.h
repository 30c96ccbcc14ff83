/* What Level Zero's handles point to, and how results are given.
 *
 * A function named sl_zeX implements the entry point zeX. Generated code has already made the checks of handles,
 * pointers, sizes and flags that the header lists for it. No top-level stype is checked, since real clients leave
 * them wrong or unset. */
#pragma once

#include "core/link.h"
#include "core/script.h"
#include "core/wait.h"
#include "device/devices.h"

#include <level_zero/ze_ddi_common.h>

#include "core/check/check.h"
#include "entry_points.h"

/* Every handle starts with pointers to these, through which newer loaders dispatch. */
extern ze_dditable_driver_t sl_ze_core_tables;
extern zet_dditable_driver_t sl_ze_tools_tables;
extern zes_dditable_driver_t sl_ze_sysman_tables;
extern zer_dditable_driver_t sl_ze_runtime_tables;
#define SL_ZE_TABLES {&sl_ze_core_tables, &sl_ze_tools_tables, &sl_ze_sysman_tables, &sl_ze_runtime_tables}

typedef struct {
    const char *name;
    void *address;
} sl_ze_named_function;

/* The implemented entry points, up to a null name. */
extern const sl_ze_named_function sl_ze_functions[];

struct _ze_device_handle_t {
    ze_handle_t tables;
    sl_device *core;
    uint32_t index; /* In sl_ze_devices. */
};

struct _ze_context_handle_t {
    ze_handle_t tables;
    sl_context *core;
    struct sl_ze_atomic_range *atomic_ranges;
};

struct _ze_module_handle_t {
    ze_handle_t tables;
    sl_linkable core;
    ze_context_handle_t context;
    zet_profile_flags_t profile_flags;
};

struct _ze_kernel_handle_t {
    ze_handle_t tables;
    sl_kernel core;
    ze_context_handle_t context;
    uint32_t group_size[3], offset[3];
    ze_kernel_indirect_access_flags_t indirect_access;
    zet_profile_flags_t profile_flags; /* Its module's. */
};

struct _ze_event_handle_t {
    ze_handle_t tables;
    sl_event *core;
    ze_event_pool_handle_t pool;                  /* Or null. */
    ze_device_handle_t device;                    /* That it was made for, or null. */
    ze_event_counter_based_flags_t counter_flags; /* Zero unless it is counter-based. */
    ze_event_scope_flags_t signal_scope, wait_scope;
};

struct _ze_command_queue_handle_t {
    ze_handle_t tables;
    sl_queue *core;
    ze_device_handle_t device;
    ze_command_queue_desc_t desc; /* Without its chain. */
};

struct _ze_command_list_handle_t {
    ze_handle_t tables;
    ze_context_handle_t context;
    ze_device_handle_t device;
    ze_command_queue_handle_t queue; /* Of an immediate list, which makes a core list for each append. */
    sl_list *core;                   /* Of a regular list. */
    sl_script script;                /* Of a mutable list, from which each close writes `core`. */
    ze_command_list_flags_t flags;
    uint32_t ordinal;
    bool closed, is_mutable;
};

/* Queues are all alike and independent of each other, so any index will do. A second group, for copies only, is there
 * because programs that overlap copies with kernels look for one. */
enum { SL_ZE_QUEUE_GROUPS = 2, SL_ZE_QUEUES = 4 };
ze_result_t sl_ze_check_group(uint32_t ordinal);

/* The devices that the API shows. */
const sl_device_list *sl_ze_devices(void);
/* The handle of a device, or null for null. */
ze_device_handle_t sl_ze_device(const sl_device *device);

/* Fills the structs in a chain of device properties that tell what commands can do. */
void sl_ze_describe_commands(void *chain);

/* As zeKernelSetArgumentValue. */
ze_result_t sl_ze_set_arg(sl_kernel *kernel, uint32_t index, size_t size, const void *value);

static inline bool sl_ze_is_synchronous(ze_command_queue_handle_t queue) {
    return queue->desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
}

/* Whether these are closed regular lists for the queue's device. */
ze_result_t sl_ze_check_lists(ze_command_queue_handle_t queue, uint32_t count, const ze_command_list_handle_t *lists);
/* Submits such lists, between two more that may be null. */
sl_status sl_ze_execute(ze_command_queue_handle_t queue, sl_list *first, uint32_t count,
                        const ze_command_list_handle_t *lists, sl_list *last);
/* Submits, and waits if the queue is synchronous. */
sl_status sl_ze_submit(ze_command_queue_handle_t queue, sl_list *const *lists, uint32_t count);

/* Logs this thread's message, keeps it as the last error, and gives `result`. */
ze_result_t sl_ze_report(ze_result_t result);
#define sl_ze_fail(result, ...) (sl_set_message(__VA_ARGS__), sl_ze_report(result), (result))
ze_result_t sl_to_ze(sl_status status);
const char *sl_ze_last_error(void);

#define SL_ZE_TRY(call)                                                                                                \
    do {                                                                                                               \
        ze_result_t sl_try_result = (call);                                                                            \
        if (sl_try_result != ZE_RESULT_SUCCESS)                                                                        \
            return sl_try_result;                                                                                      \
    } while (0)

/* Allocates a zeroed object that starts with the tables. */
sl_status sl_ze_new(size_t size, void **out);
#define SL_ZE_NEW(handle) sl_ze_new(sizeof *(handle), (void **)&(handle))

/* For array queries, where a count of zero asks for the number. Updates the count, and gives how many to write. */
uint32_t sl_ze_clamp_count(uint32_t *count, uint32_t available, const void *array);
/* The same for text, with its NUL. Text that is cut short still ends in one. */
void sl_ze_copy_text(const char *text, size_t *size, char *out);

/* A walk along a pNext chain, which starts with `next` set and the rest zero. */
typedef struct {
    const ze_base_desc_t *link, *next;
    uint32_t length;
} sl_ze_chain;

/* Goes on to the next link, if there is one. Clients leave a pNext uninitialised where Intel's driver does not read it,
 * so a chain ends at whatever cannot be read. */
bool sl_ze_follow(sl_ze_chain *chain);
/* A struct of a type in a pNext chain, or null. */
void *sl_ze_chained(const void *next, ze_structure_type_t type);

/* Sets all of a properties struct but its stype and pNext. */
#define SL_ZE_SET(out, ...) (*(out) = (typeof(*(out))){.stype = (out)->stype, .pNext = (out)->pNext, __VA_ARGS__})
