/* How devices are joined: peer access, PCI, bandwidth and the fabric. */
#include "api/ze/links.h"

#include "base/hash.h"
#include "core/bandwidth.h"

#include <stdio.h>
#include <string.h>

uint32_t sl_ze_bandwidth(uint64_t bytes_per_second, ze_bandwidth_unit_t *unit) {
    enum { NS_PER_SECOND = 1000000000 };
    *unit = bytes_per_second ? ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC : ZE_BANDWIDTH_UNIT_UNKNOWN;
    return bytes_per_second ? (uint32_t)SL_MAX((bytes_per_second + NS_PER_SECOND / 2) / NS_PER_SECOND, 1) : 0;
}

void sl_ze_describe_copies(ze_device_handle_t device, const ze_command_queue_group_properties_t *group) {
    ze_copy_bandwidth_exp_properties_t *copy =
        sl_ze_chained(group->pNext, ZE_STRUCTURE_TYPE_COPY_BANDWIDTH_EXP_PROPERTIES);
    if (copy)
        copy->copyBandwidth = sl_ze_bandwidth(sl_copy_speed(device->core), &copy->copyBandwidthUnit);
}

static uint32_t peer_abilities(sl_device *device, sl_device *peer) {
    if (device == peer)
        return SL_PEER_ACCESS | SL_PEER_ATOMICS;
    return device->ops->peer ? device->ops->peer(device, peer) : 0;
}

ze_result_t sl_zeDeviceCanAccessPeer(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t *value) {
    *value = peer_abilities(device->core, peer->core) != 0;
    return ZE_RESULT_SUCCESS;
}

/* Logical figures are those of the whole route, and physical ones those of a direct link, if there is one. No hardware
 * tells its latency, so that is given in hops. */
static void describe_route(sl_device *device, sl_device *peer, ze_device_p2p_bandwidth_exp_properties_t *out) {
    uint32_t hops = sl_route_between(device, peer).hops;
    ze_bandwidth_unit_t unit;
    uint32_t bandwidth = sl_ze_bandwidth(sl_route_speed(device, peer), &unit);
    SL_ZE_SET(out, .logicalBandwidth = bandwidth, .physicalBandwidth = hops <= 1 ? bandwidth : 0, .bandwidthUnit = unit,
              .logicalLatency = hops, .physicalLatency = hops <= 1 ? hops : 0, .latencyUnit = ZE_LATENCY_UNIT_HOP);
}

ze_result_t sl_zeDeviceGetP2PProperties(ze_device_handle_t device, ze_device_handle_t peer,
                                        ze_device_p2p_properties_t *out) {
    uint32_t abilities = peer_abilities(device->core, peer->core);
    out->flags = (abilities & SL_PEER_ACCESS ? ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS : 0) |
                 (abilities & SL_PEER_ATOMICS ? ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS : 0);
    ze_device_p2p_bandwidth_exp_properties_t *route =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES);
    if (route)
        describe_route(device->core, peer->core, route);
    return ZE_RESULT_SUCCESS;
}

/* A speed of -1 means unknown. pNext is not followed, as unitrace leaves it uninitialised. */
ze_result_t sl_zeDevicePciGetPropertiesExt(ze_device_handle_t handle, ze_pci_ext_properties_t *out) {
    sl_device *device = handle->core;
    const sl_caps *caps = &device->caps;
    SL_ZE_SET(out, .address = {caps->pci.domain, caps->pci.bus, caps->pci.device, caps->pci.function},
              .maxSpeed = {-1, -1, -1});
    sl_pcie_link link = device->ops->pcie ? device->ops->pcie(device) : (sl_pcie_link){0};
    if (sl_pcie_speed(link))
        out->maxSpeed =
            (ze_pci_speed_ext_t){(int32_t)link.generation, (int32_t)link.lanes, (int64_t)sl_pcie_speed(link)};
    return ZE_RESULT_SUCCESS;
}

/* The fabric has a vertex for each device, and an edge for each pair that is linked directly. */

struct _ze_fabric_vertex_handle_t {
    ze_handle_t tables;
    ze_device_handle_t device;
};

struct _ze_fabric_edge_handle_t {
    ze_handle_t tables;
    ze_fabric_vertex_handle_t a, b;
};

static struct {
    struct _ze_fabric_vertex_handle_t vertices[SL_MAX_DEVICES];
    struct _ze_fabric_edge_handle_t edges[SL_MAX_DEVICES][SL_MAX_DEVICES];
} fabric;

static void make_fabric(void) {
    const sl_device_list *devices = sl_ze_devices();
    for (uint32_t a = 0; a < devices->count; a++) {
        fabric.vertices[a] = (struct _ze_fabric_vertex_handle_t){SL_ZE_TABLES, sl_ze_device(devices->items[a])};
        for (uint32_t b = a + 1; b < devices->count; b++)
            fabric.edges[a][b] =
                (struct _ze_fabric_edge_handle_t){SL_ZE_TABLES, &fabric.vertices[a], &fabric.vertices[b]};
    }
}

static ze_fabric_vertex_handle_t vertices(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_fabric);
    return fabric.vertices;
}

ze_result_t sl_zeFabricVertexGetExp(ze_driver_handle_t, uint32_t *count, ze_fabric_vertex_handle_t *out) {
    ze_fabric_vertex_handle_t all = vertices();
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, sl_ze_devices()->count, (void *)out); i < n; i++)
        out[i] = &all[i];
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetFabricVertexExp(ze_device_handle_t device, ze_fabric_vertex_handle_t *out) {
    *out = &vertices()[device->index];
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricVertexGetDeviceExp(ze_fabric_vertex_handle_t vertex, ze_device_handle_t *out) {
    *out = vertex->device;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricVertexGetSubVerticesExp(ze_fabric_vertex_handle_t, uint32_t *count,
                                               ze_fabric_vertex_handle_t *) {
    *count = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricVertexGetPropertiesExp(ze_fabric_vertex_handle_t vertex,
                                              ze_fabric_vertex_exp_properties_t *out) {
    const sl_caps *caps = &vertex->device->core->caps;
    SL_ZE_SET(out, .type = ZE_FABRIC_VERTEX_EXP_TYPE_DEVICE,
              .address = {caps->pci.domain, caps->pci.bus, caps->pci.device, caps->pci.function});
    memcpy(out->uuid.id, caps->uuid, sizeof out->uuid.id);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricEdgeGetExp(ze_fabric_vertex_handle_t a, ze_fabric_vertex_handle_t b, uint32_t *count,
                                  ze_fabric_edge_handle_t *out) {
    uint32_t i = a->device->index, j = b->device->index;
    if (sl_ze_clamp_count(count, sl_route_between(a->device->core, b->device->core).hops == 1, (void *)out))
        *out = &fabric.edges[SL_MIN(i, j)][SL_MAX(i, j)];
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricEdgeGetVerticesExp(ze_fabric_edge_handle_t edge, ze_fabric_vertex_handle_t *a,
                                          ze_fabric_vertex_handle_t *b) {
    *a = edge->a;
    *b = edge->b;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricEdgeGetPropertiesExp(ze_fabric_edge_handle_t edge, ze_fabric_edge_exp_properties_t *out) {
    sl_device *a = edge->a->device->core, *b = edge->b->device->core;
    SL_ZE_SET(out, .latency = 1, .latencyUnit = ZE_LATENCY_UNIT_HOP,
              .duplexity = ZE_FABRIC_EDGE_EXP_DUPLEXITY_FULL_DUPLEX);
    out->bandwidth = sl_ze_bandwidth(sl_route_speed(a, b), &out->bandwidthUnit);
    (void)snprintf(out->model, sizeof out->model, "%s", sl_route_between(a, b).technology);
    sl_digest id = sl_digest_add((sl_digest){0}, a->caps.uuid, sizeof a->caps.uuid);
    id = sl_digest_add(id, b->caps.uuid, sizeof b->caps.uuid);
    memcpy(out->uuid.id, &id, sizeof out->uuid.id);
    return ZE_RESULT_SUCCESS;
}
