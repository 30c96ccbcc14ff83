#include "device/cpu/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads up to two numbers. What is missing or means "no limit" ("max", or -1) comes out as zero. */
static void read_numbers(const char *folder, const char *name, uint64_t numbers[2]) {
    char path[PATH_MAX + 32], text[64] = "";
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        (void)fclose(file);
    char *rest = text;
    for (int i = 0; i < 2; i++) {
        long long number = strtoll(rest, &rest, 10);
        numbers[i] = (uint64_t)SL_MAX(number, 0);
    }
}

static void apply_folder(const char *folder, sl_cgroup_limits *limits) {
    uint64_t quota[2], other[2];
    read_numbers(folder, "cpu.max", quota);
    if (!quota[0]) {
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", other);
        quota[1] = other[0];
    }
    if (quota[0] && quota[1])
        limits->cpus = SL_MIN(limits->cpus, sl_div_up(quota[0], quota[1]));
    static const char *const memory_files[] = {"memory.max", "memory.limit_in_bytes"};
    for (size_t i = 0; i < SL_COUNT(memory_files); i++) {
        read_numbers(folder, memory_files[i], other);
        if (other[0])
            limits->memory_bytes = SL_MIN(limits->memory_bytes, other[0]);
    }
}

/* Every ancestor's limit holds too. Going up also finds the group of a container, which is mounted as the root
 * while its path is still given as the host sees it. */
static void apply_group(const char *root, const char *controllers, const char *group, sl_cgroup_limits *limits) {
    char folder[PATH_MAX];
    size_t mount_length = strlen(root) + 1 + strlen(controllers);
    if (snprintf(folder, sizeof folder, "%s/%s%s/", root, controllers, group) >= (int)sizeof folder)
        return;
    for (char *slash; (slash = strrchr(folder + mount_length, '/'));) {
        *slash = '\0';
        apply_folder(folder, limits);
    }
}

sl_cgroup_limits sl_read_cgroup_limits(const char *membership, const char *root) {
    sl_cgroup_limits limits = {UINT64_MAX, UINT64_MAX};
    FILE *file = fopen(membership, "re");
    if (!file)
        return limits;
    /* A line is "id:controllers:path". Version 2 names no controllers; version 1 mounts each set under its name. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group && (!*controllers || strstr(controllers, "cpu") || strstr(controllers, "memory")))
            apply_group(root, controllers, group, &limits);
    }
    (void)fclose(file);
    return limits;
}
