/* Kernels and graphs for mock_cuda.c. A cubin is its PTX, and running a kernel only adds it to the machine's trace. */
#include "mock_cuda.h"

#include <string.h>

struct cu_link {
    char *ptx;
};

/* A module has one function, and is that. */
struct cu_function {
    int card, number;
    size_t parameter_bytes;
    _Atomic int nodes; /* That call it. */
};

struct cu_node {
    struct cu_node *next;
    cu_function function;
    uint64_t hash;
};

/* Instantiating moves the nodes to a graph of their own. */
struct cu_graph {
    cu_node first, last;
    cu_stream stream; /* That has launched it. A second one would wait for the first. */
};

cu_result cuLinkCreate([[maybe_unused]] unsigned count, [[maybe_unused]] int *options, [[maybe_unused]] void **values,
                       cu_link *link) {
    *link = calloc(1, sizeof **link);
    return CU_SUCCESS;
}

cu_result cuLinkAddData(cu_link link, int type, const void *data, size_t size, const char *name, unsigned count,
                        [[maybe_unused]] int *options, [[maybe_unused]] void **values) {
    REQUIRE(type == CU_JIT_INPUT_PTX && name && !count);
    link->ptx = strndup(data, size);
    return CU_SUCCESS;
}

cu_result cuLinkComplete(cu_link link, const void **cubin, size_t *size) {
    *cubin = link->ptx;
    *size = strlen(link->ptx) + 1;
    return CU_SUCCESS;
}

cu_result cuLinkDestroy(cu_link link) {
    free(link->ptx);
    free(link);
    return CU_SUCCESS;
}

cu_result cuModuleLoadData(cu_module *module, const void *image) {
    machine.blocked_loads += machine.stalled[mock_card()] && machine.stalled_work;
    const char *entry = strstr(image, ".entry");
    REQUIRE(entry && strchr(entry, '['));
    cu_function function = calloc(1, sizeof *function);
    function->card = mock_card();
    function->number = ++machine.loads;
    function->parameter_bytes = strtoul(strchr(entry, '[') + 1, NULL, 10);
    *module = (cu_module)function;
    return CU_SUCCESS;
}

cu_result cuModuleGetFunction(cu_function *function, cu_module module, [[maybe_unused]] const char *name) {
    *function = (cu_function)module;
    return CU_SUCCESS;
}

cu_result cuModuleUnload(cu_module module) {
    cu_function function = (cu_function)module;
    REQUIRE(function->card == mock_card() && (!function->nodes || machine.faulted[function->card]));
    free(function);
    machine.unloads++;
    return CU_SUCCESS;
}

cu_result cuFuncGetAttribute(int *value, int attribute, [[maybe_unused]] cu_function function) {
    *value = attribute == CU_FUNCTION_MAX_THREADS ? 1024 : 0;
    return CU_SUCCESS;
}

static uint64_t mix(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t hash_of(const cu_kernel_call *call) {
    REQUIRE(call->function->card == mock_card() && call->parameters && !call->extra);
    for (int d = 0; d < 3; d++)
        REQUIRE(call->grid[d] && call->block[d]);
    uint64_t hash = mix(mix((uintptr_t)call->function, call->grid, sizeof call->grid), call->block, sizeof call->block);
    return mix(hash + call->shared_bytes, call->parameters[0], call->function->parameter_bytes);
}

static void run(uint64_t hash) {
    machine.trace = mix(machine.trace, &hash, sizeof hash);
}

cu_result cuLaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                         unsigned block_y, unsigned block_z, unsigned shared_bytes, cu_stream stream,
                         const void **parameters, void **extra) {
    if (machine.most_loads && function->number > machine.most_loads) {
        machine.refusals++;
        return CU_OUT_OF_MEMORY;
    }
    machine.launches++;
    machine.blocks += (int)(grid_x * grid_y * grid_z);
    run(hash_of(&(cu_kernel_call){
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters, extra}));
    return mock_occupy(stream);
}

cu_result cuGraphCreate(cu_graph *graph, unsigned flags) {
    REQUIRE(!flags);
    machine.graphs++;
    *graph = calloc(1, sizeof **graph);
    return CU_SUCCESS;
}

/* Nodes would run in any order unless each came after the one before. */
cu_result cuGraphAddKernelNode(cu_node *node, cu_graph graph, const cu_node *after, size_t count,
                               const cu_kernel_call *call) {
    REQUIRE(graph->last ? count == 1 && *after == graph->last : count == 0);
    *node = calloc(1, sizeof **node);
    **node = (struct cu_node){.function = call->function, .hash = hash_of(call)};
    call->function->nodes++;
    *(graph->last ? &graph->last->next : &graph->first) = *node;
    graph->last = *node;
    return CU_SUCCESS;
}

cu_result cuGraphInstantiateWithFlags(cu_executable *executable, cu_graph graph, uint64_t flags) {
    if (machine.refuses_graphs)
        return CU_OUT_OF_MEMORY;
    cu_graph copy;
    cuGraphCreate(&copy, flags);
    *copy = *graph;
    *graph = (struct cu_graph){0};
    *executable = (cu_executable)copy;
    return CU_SUCCESS;
}

cu_result cuGraphDestroy(cu_graph graph) {
    for (cu_node node = graph->first, next; node; node = next) {
        next = node->next;
        node->function->nodes--;
        free(node);
    }
    machine.graphs--;
    free(graph);
    return CU_SUCCESS;
}

cu_result cuGraphExecDestroy(cu_executable executable) {
    return cuGraphDestroy((cu_graph)executable);
}

cu_result cuGraphLaunch(cu_executable executable, cu_stream stream) {
    cu_graph graph = (cu_graph)executable;
    REQUIRE(!graph->stream || graph->stream == stream);
    graph->stream = stream;
    machine.graph_launches++;
    for (cu_node node = graph->first; node; node = node->next)
        run(node->hash);
    return mock_occupy(stream);
}
