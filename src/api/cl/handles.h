/* What each of OpenCL's handles points to. */
#pragma once

#include "api/cl/object.h"
#include "core/kernel.h"
#include "core/unordered.h"
#include "device/devices.h"

enum { SL_CL_MAX_NAMES = 80 };

/* A list of extensions or the like, in both of the forms that clients ask for. */
typedef struct {
    cl_name_version items[SL_CL_MAX_NAMES];
    uint32_t count;
    char text[SL_CL_MAX_NAMES * CL_NAME_VERSION_MAX_NAME_SIZE];
} sl_cl_names;

struct _cl_device_id {
    sl_cl_object object;
    sl_device *core;
    cl_device_type type;
    sl_cl_names extensions;
};

struct _cl_platform_id {
    sl_cl_object object;
    sl_cl_names extensions, features; /* Those that every device has. */
    struct _cl_device_id devices[SL_MAX_DEVICES];
    uint32_t device_count;
};

/* The first call looks for the devices. */
cl_platform_id sl_cl_platform(void);

typedef struct {
    cl_device_id items[SL_MAX_DEVICES];
    cl_uint count;
} sl_cl_devices;

/* Fails if there is no device of that type. */
cl_int sl_cl_find_devices(cl_device_type type, sl_cl_devices *out);
/* Gives the count if the device is not among them. */
cl_uint sl_cl_device_index(const sl_cl_devices *devices, cl_device_id device);
/* Checks a client's list and leaves out repeats. Unless `among` is null, each must be one of those. */
cl_int sl_cl_gather_devices(cl_uint count, const cl_device_id *list, const sl_cl_devices *among, sl_cl_devices *out);
/* For the three queries of cl_khr_spirv_queries. */
cl_int sl_cl_answer_spirv(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_out);
cl_device_svm_capabilities sl_cl_svm_capabilities(const sl_device *device);

typedef void sl_cl_alarm(const char *message, const void *details, size_t size, void *data);

struct _cl_context {
    sl_cl_object object;
    sl_context *core;
    sl_cl_devices devices;
    sl_device *home; /* Allocates the memory that all the devices use. */
    sl_span properties;
    sl_cl_alarm *alarm; /* The client's error callback, or null. */
    void *alarm_data;
};

/* Gives the code. If that is an error, the context's callback gets this thread's message first, so no lock may be held.
 */
cl_int sl_cl_tell(cl_context context, cl_int code);

/* Shared memory that names no device is for all of the context's, and must fit in each. */
sl_status sl_cl_context_alloc(cl_context context, sl_allocation *plan, void **out);
/* Checks the size and the alignment, and allocates memory that the client knows by its address. The device may be null.
 */
cl_int sl_cl_allocate(cl_context context, sl_device *device, sl_memory_kind kind, size_t size, cl_uint alignment,
                      void **out);

#define SL_CL_QUEUE_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

struct _cl_command_queue {
    sl_cl_object object;
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties flags;
    sl_span properties;
    sl_queue *core;
    sl_unordered unordered;
    sl_list *recording; /* Only in a command buffer's own queue, where commands go here and do not run. */
};

struct _cl_event {
    sl_cl_object object;
    cl_context context;
    cl_command_queue queue; /* Null for a user event. */
    cl_command_type type;
    sl_event *core;
    uint64_t queued;
    _Atomic cl_int verdict; /* Of a user event: CL_SUBMITTED until the client sets it. */
};

/* The queue may be null. */
cl_int sl_cl_event_create(cl_context context, cl_command_queue queue, cl_command_type type, cl_event *out);

struct _cl_mem {
    sl_cl_object object;
    cl_context context;
    cl_mem parent;
    struct sl_cl_image *image; /* Null for a buffer. */
    cl_mem_flags flags;
    size_t origin, size;
    char *address;  /* Where commands find its bytes. */
    char *host_ptr; /* Only with CL_MEM_USE_HOST_PTR. */
    bool uses_svm, has_properties;
    pthread_mutex_t lock; /* Guards the rest. */
    char *view;           /* Where a map shows its bytes. Null in a sub-buffer, and until one is needed. */
    struct sl_cl_mapping *mappings;
    _Atomic cl_uint map_count;
};

typedef struct sl_cl_mapping {
    struct sl_cl_mapping *next;
    sl_copy show; /* From the object's own memory to the pointer that the map gave. */
    bool writes;
} sl_cl_mapping;

/* What making a buffer and making an image have in common. */
cl_int sl_cl_check_flags(cl_mem_flags flags);
/* An object made from another may give up access that its parent has, and inherits what it does not mention. */
cl_int sl_cl_inherit_flags(cl_mem_flags parent, cl_mem_flags *flags);
cl_int sl_cl_new_memory(cl_context context, cl_mem_flags flags, size_t size, cl_mem *out);
/* Allocates its `address`. */
cl_int sl_cl_give_storage(cl_mem memory, size_t size);
/* For CL_MEM_USE_HOST_PTR: makes `size` bytes of the client's memory what maps show. */
cl_int sl_cl_take_host_ptr(cl_mem memory, void *host_ptr, size_t size);

/* A program's state for one of its devices. */
typedef struct {
    cl_build_status status;
    char *options, *log; /* May be null. */
    sl_build *loaded;    /* The binary that the program was made from, if any. */
    sl_build *build;     /* What the latest build, compile or link gave, or else that binary. */
    sl_module *module;   /* Once it is built. */
} sl_cl_target;

struct _cl_program {
    sl_cl_object object;
    cl_context context;
    sl_cl_devices devices;
    enum { SL_FROM_SOURCE, SL_FROM_IL, SL_FROM_BINARY, SL_FROM_LINK } origin;
    sl_span text; /* Source or SPIR-V, followed by a NUL that is not counted. */
    _Atomic uint32_t kernel_count;
    pthread_mutex_t lock; /* Guards the rest. It is not held while the compiler runs. */
    bool building;
    struct sl_cl_constant *constants;
    uint32_t constant_count;
    sl_cl_target targets[SL_MAX_DEVICES];
};

typedef struct sl_cl_constant {
    uint32_t id;
    uint64_t value;
} sl_cl_constant;

/* A program with nothing in it yet. */
cl_int sl_cl_program_create(cl_context context, const sl_cl_devices *devices, cl_program *out);
/* Forgets what was built. */
void sl_cl_target_clear(sl_cl_target *target);
/* What was built for the first device that has an executable. Needs the program's lock. */
cl_int sl_cl_executable(cl_program program, const sl_module **out);

struct _cl_kernel {
    sl_cl_object object;
    cl_program program;
    const sl_kernel_info *info;
    cl_mem *buffers;  /* For each argument. The specification forbids a reference to them. */
    sl_kernel *cores; /* For each of the program's devices. The module is null where it was not built. */
};

/* The kernel as it was built for a device, which may be null if the program has only one. */
cl_int sl_cl_kernel_on(cl_kernel kernel, cl_device_id device, const sl_kernel **out);
