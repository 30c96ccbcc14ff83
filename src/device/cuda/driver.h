/* The part of NVIDIA's driver API that we call, declared here so that no CUDA toolkit is needed. */
#pragma once

#include "base/status.h"

typedef int cu_result;
typedef int cu_device;
typedef struct cu_context *cu_context;
typedef struct cu_stream *cu_stream;
typedef struct cu_event *cu_event;
typedef struct cu_link *cu_link;
typedef struct cu_module *cu_module;
typedef struct cu_function *cu_function;
typedef struct cu_graph *cu_graph;
typedef struct cu_node *cu_node;
typedef struct cu_executable *cu_executable;

enum {
    CU_SUCCESS = 0,
    CU_INVALID_VALUE = 1,
    CU_OUT_OF_MEMORY = 2,
    CU_DEINITIALIZED = 4,
    CU_ECC_UNCORRECTABLE = 214,
    CU_NVLINK_UNCORRECTABLE = 220,
    CU_NOT_READY = 600,
    CU_ILLEGAL_ADDRESS = 700,
    CU_LAUNCH_OUT_OF_RESOURCES = 701,
    CU_LAUNCH_TIMEOUT = 702,
    CU_PEER_ALREADY_ENABLED = 704,
    CU_CONTEXT_IS_DESTROYED = 709,
    CU_HARDWARE_STACK_ERROR = 714, /* The codes from this one to the next are all faults of a kernel. */
    CU_LAUNCH_FAILED = 719,
};

typedef enum {
    CU_MAX_BLOCK_THREADS = 1,
    CU_MAX_BLOCK_X = 2, /* Y and Z follow. */
    CU_MAX_GRID_X = 5,  /* Likewise. */
    CU_WARP_SIZE = 10,
    CU_CLOCK_KHZ = 13,
    CU_MULTIPROCESSORS = 16,
    CU_ECC_ENABLED = 32,
    CU_PCI_BUS = 33,
    CU_PCI_DEVICE = 34,
    CU_MEMORY_CLOCK_KHZ = 36,
    CU_MEMORY_BUS_BITS = 37,
    CU_L2_BYTES = 38,
    CU_THREADS_PER_MULTIPROCESSOR = 39,
    CU_PCI_DOMAIN = 50,
    CU_CAPABILITY_MAJOR = 75,
    CU_CAPABILITY_MINOR = 76,
    CU_CONCURRENT_MANAGED_ACCESS = 89,
    CU_PINS_IN_PLACE = 91,
    CU_SHARED_BYTES_OPT_IN = 97,
    CU_VIRTUAL_MEMORY = 102,
    CU_FILE_HANDLES = 103,
} cu_device_attribute;

enum { CU_FUNCTION_MAX_THREADS = 0, CU_FUNCTION_LOCAL_BYTES = 3, CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8 };
enum { CU_JIT_MAX_REGISTERS = 0, CU_JIT_ERROR_LOG = 5, CU_JIT_ERROR_LOG_BYTES = 6 };
enum { CU_JIT_INPUT_PTX = 1 };
enum { CU_HOST_ALLOC_PORTABLE = 1, CU_HOST_ALLOC_DEVICE_MAP = 2, CU_HOST_READ_ONLY = 8 };
enum { CU_ATTACH_GLOBAL = 1 };
enum { CU_STREAM_NON_BLOCKING = 1 };
enum { CU_EVENT_TIMED = 0, CU_EVENT_BLOCKING_SYNC = 1, CU_EVENT_UNTIMED = 2 };
enum { CU_MEMORY_UNIFIED = 4 };
enum { CU_POINTER_MEMORY_TYPE = 2 };
enum { CU_LOCATION_DEVICE = 1, CU_PAGES_PINNED = 1, CU_HANDLE_FILE = 1 };
enum { CU_ACCESS_READ = 1, CU_ACCESS_READ_WRITE = 3 };
enum { CU_IPC_ENABLE_PEERS = 1, CU_PEER_ATOMICS = 3 };

typedef struct {
    int type, id;
} cu_location;

typedef struct {
    int type, handle_types;
    cu_location location;
    uint64_t unused[2];
} cu_pages_kind;

typedef struct {
    cu_location location;
    int flags;
} cu_access;

typedef struct {
    char bytes[64];
} cu_memory_key;

typedef struct {
    size_t x, y;
    int memory_type;
    const void *host, *unified, *array;
    size_t pitch;
} cu_copy_side;

typedef struct {
    cu_copy_side from, to;
    size_t row_bytes, rows;
} cu_copy_2d;

typedef struct {
    cu_function function;
    unsigned grid[3], block[3], shared_bytes;
    const void **parameters;
    void **extra;
} cu_kernel_call;

/* Each row is a function, the suffix of the version that we call, and its parameters. Device addresses are pointers
 * here, as host and GPUs share one address space. */
#define SL_CUDA_FUNCTIONS(X)                                                                                           \
    X(cuInit, "", unsigned flags)                                                                                      \
    X(cuDriverGetVersion, "", int *version)                                                                            \
    X(cuGetErrorString, "", cu_result result, const char **text)                                                       \
    X(cuDeviceGetCount, "", int *count)                                                                                \
    X(cuDeviceGet, "", cu_device *device, int index)                                                                   \
    X(cuDeviceGetName, "", char *name, int size, cu_device device)                                                     \
    X(cuDeviceGetUuid, "_v2", uint8_t *uuid, cu_device device)                                                         \
    X(cuDeviceGetAttribute, "", int *value, cu_device_attribute attribute, cu_device device)                           \
    X(cuDeviceTotalMem, "_v2", size_t *bytes, cu_device device)                                                        \
    X(cuDevicePrimaryCtxRetain, "", cu_context *context, cu_device device)                                             \
    X(cuCtxPushCurrent, "_v2", cu_context context)                                                                     \
    X(cuCtxPopCurrent, "_v2", cu_context *context)                                                                     \
    X(cuMemGetInfo, "_v2", size_t *free_bytes, size_t *total_bytes)                                                    \
    X(cuMemAlloc, "_v2", void **address, size_t size)                                                                  \
    X(cuMemAllocManaged, "", void **address, size_t size, unsigned flags)                                              \
    X(cuMemHostAlloc, "", void **address, size_t size, unsigned flags)                                                 \
    X(cuMemFree, "_v2", const void *address)                                                                           \
    X(cuMemFreeHost, "", const void *address)                                                                          \
    X(cuMemHostRegister, "_v2", const void *address, size_t size, unsigned flags)                                      \
    X(cuMemHostUnregister, "", const void *address)                                                                    \
    X(cuMemGetAllocationGranularity, "", size_t *bytes, const cu_pages_kind *kind, int option)                         \
    X(cuMemAddressReserve, "", void **address, size_t size, size_t alignment, const void *wanted, uint64_t flags)      \
    X(cuMemAddressFree, "", const void *address, size_t size)                                                          \
    X(cuMemCreate, "", uint64_t *pages, size_t size, const cu_pages_kind *kind, uint64_t flags)                        \
    X(cuMemRelease, "", uint64_t pages)                                                                                \
    X(cuMemMap, "", const void *address, size_t size, size_t offset, uint64_t pages, uint64_t flags)                   \
    X(cuMemUnmap, "", const void *address, size_t size)                                                                \
    X(cuMemSetAccess, "", const void *address, size_t size, const cu_access *cards, size_t count)                      \
    X(cuMemExportToShareableHandle, "", int *descriptor, uint64_t pages, int type, uint64_t flags)                     \
    X(cuMemImportFromShareableHandle, "", uint64_t *pages, void *descriptor, int type)                                 \
    X(cuIpcGetMemHandle, "", cu_memory_key *key, const void *address)                                                  \
    X(cuIpcOpenMemHandle, "_v2", void **address, cu_memory_key key, unsigned flags)                                    \
    X(cuIpcCloseMemHandle, "", const void *address)                                                                    \
    X(cuDeviceCanAccessPeer, "", int *can, cu_device device, cu_device peer)                                           \
    X(cuDeviceGetP2PAttribute, "", int *value, int attribute, cu_device device, cu_device peer)                        \
    X(cuCtxEnablePeerAccess, "", cu_context peer, unsigned flags)                                                      \
    X(cuPointerGetAttribute, "", void *value, int attribute, const void *address)                                      \
    X(cuMemcpyAsync, "", void *to, const void *from, size_t size, cu_stream stream)                                    \
    X(cuMemcpy2DAsync, "_v2", const cu_copy_2d *copy, cu_stream stream)                                                \
    X(cuMemPrefetchAsync, "", const void *address, size_t size, cu_device device, cu_stream stream)                    \
    X(cuLinkCreate, "_v2", unsigned count, int *options, void **values, cu_link *link)                                 \
    X(cuLinkAddData, "_v2", cu_link link, int type, const void *data, size_t size, const char *name, unsigned count,   \
      int *options, void **values)                                                                                     \
    X(cuLinkComplete, "", cu_link link, const void **cubin, size_t *size)                                              \
    X(cuLinkDestroy, "", cu_link link)                                                                                 \
    X(cuModuleLoadData, "", cu_module *module, const void *image)                                                      \
    X(cuModuleGetFunction, "", cu_function *function, cu_module module, const char *name)                              \
    X(cuModuleUnload, "", cu_module module)                                                                            \
    X(cuFuncGetAttribute, "", int *value, int attribute, cu_function function)                                         \
    X(cuFuncSetAttribute, "", cu_function function, int attribute, int value)                                          \
    X(cuLaunchKernel, "", cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,   \
      unsigned block_y, unsigned block_z, unsigned shared_bytes, cu_stream stream, const void **parameters,            \
      void **extra)                                                                                                    \
    X(cuLaunchCooperativeKernel, "", cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,          \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, cu_stream stream,                   \
      const void **parameters)                                                                                         \
    X(cuGraphCreate, "", cu_graph *graph, unsigned flags)                                                              \
    X(cuGraphAddKernelNode, "", cu_node *node, cu_graph graph, const cu_node *after, size_t count,                     \
      const cu_kernel_call *call)                                                                                      \
    X(cuGraphInstantiateWithFlags, "", cu_executable *executable, cu_graph graph, uint64_t flags)                      \
    X(cuGraphDestroy, "", cu_graph graph)                                                                              \
    X(cuGraphLaunch, "", cu_executable executable, cu_stream stream)                                                   \
    X(cuGraphExecDestroy, "", cu_executable executable)                                                                \
    X(cuStreamCreate, "", cu_stream *stream, unsigned flags)                                                           \
    X(cuStreamDestroy, "_v2", cu_stream stream)                                                                        \
    X(cuStreamQuery, "", cu_stream stream)                                                                             \
    X(cuStreamWaitEvent, "", cu_stream stream, cu_event event, unsigned flags)                                         \
    X(cuEventCreate, "", cu_event *event, unsigned flags)                                                              \
    X(cuEventDestroy, "_v2", cu_event event)                                                                           \
    X(cuEventRecord, "", cu_event event, cu_stream stream)                                                             \
    X(cuEventQuery, "", cu_event event)                                                                                \
    X(cuEventSynchronize, "", cu_event event)                                                                          \
    X(cuEventElapsedTime, "", float *milliseconds, cu_event from, cu_event to)

#define SL_CUDA_FIELD(name, version, ...) cu_result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
typedef struct {
    SL_CUDA_FUNCTIONS(SL_CUDA_FIELD)
} sl_cuda_functions;

extern sl_cuda_functions sl_cuda;

/* Loads and starts the driver, and gives its CUDA version, as in 12040. */
sl_status sl_cuda_load_driver(int *version);

/* Turns a result into a status, with a message that begins with `doing`. */
sl_status sl_cuda_check(cu_result result, const char *doing);

#define SL_CUDA(name, ...) sl_cuda_check(sl_cuda.name(__VA_ARGS__), #name)
