#include "core/check/findings.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/status.h"
#include "core/profile_file.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t key;
    sl_record_ref ref;
} sl_known_finding;

static void *known; /* A tree of them. */

static int by_key(const void *left, const void *right) {
    const sl_known_finding *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static sl_known_finding *find(uint64_t key) {
    sl_known_finding **node = (sl_known_finding **)tfind(&(sl_known_finding){.key = key}, &known, by_key);
    if (node)
        return *node;
    sl_known_finding *fresh = sl_calloc(1, sizeof *fresh);
    if (fresh)
        fresh->key = key;
    if (fresh && tsearch(fresh, &known, by_key))
        return fresh;
    sl_free(fresh);
    return NULL;
}

static void put_text(FILE *stream, const char *text) {
    (void)fprintf(stream, "%s%c", text ? text : "", '\0');
}

static void put_texts(FILE *stream, const sl_finding_texts *texts, sl_finding_record *record) {
    put_text(stream, texts->kernel);
    put_text(stream, texts->object);
    put_text(stream, texts->message);
    for (unsigned side = 0; side < 2; side++) {
        uint32_t *count = &record->line_counts[side];
        for (const sl_source_line *line = texts->lines[side]; line && *count < SL_MOST_LINES; line = line->caller) {
            record->lines[side][*count].line = line->line;
            record->lines[side][(*count)++].column = line->column;
            put_text(stream, line->file);
            put_text(stream, line->function);
        }
    }
}

static sl_record_ref write_record(const sl_finding *finding, const sl_finding_texts *texts) {
    sl_finding_record record = {{.kind = SL_RECORD_FINDING}, .finding = *finding};
    sl_record_ref ref = {0};
    char *bytes = NULL;
    size_t size;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        return ref;
    (void)fwrite(&record, offsetof(sl_finding_record, texts), 1, stream);
    put_texts(stream, texts, &record);
    bool whole = !ferror(stream);
    if (fclose(stream) == 0 && whole)
        ref = sl_record_add(memcpy(bytes, &record, offsetof(sl_finding_record, texts)), size, NULL);
    free(bytes);
    return ref;
}

void sl_add_finding(uint64_t key, int64_t count, const sl_finding *finding, const sl_finding_texts *texts) {
    sl_known_finding spare = {0};
    sl_records_lock();
    sl_known_finding *entry = find(sl_mix_key(key, finding->kind));
    entry = entry ? entry : &spare;
    if (!sl_record_exists(&entry->ref))
        entry->ref = write_record(finding, texts);
    sl_finding_record *record = entry->ref.record;
    if (record) {
        record->count += (uint64_t)count;
        record->leaked_bytes += finding->kind == SL_FOUND_LEAK ? (uint64_t)count * finding->size : 0;
        if (finding->rank < record->finding.rank)
            record->finding = *finding;
    }
    sl_records_unlock();
}

sl_doing sl_describe_doing(const sl_launch_header *launch, const sl_site *site, uint64_t item) {
    const sl_launch_checks *checks = sl_checks_of(launch);
    const sl_whole_range *whole = checks->partial ? &launch->whole : NULL;
    sl_doing doing = {site->deed, true, .by_copy = site->flags & SL_SITE_COPIER};
    uint64_t group = item / SL_MAX_GROUP_ITEMS, local = item % SL_MAX_GROUP_ITEMS;
    for (unsigned d = 0; d < 3; d++) {
        uint64_t count = whole ? whole->group_count[d] : launch->group_count[d], size = checks->group_size[d];
        doing.item.group[d] = group % count;
        doing.item.local[d] = local % size;
        doing.item.global[d] =
            launch->global_offset[d] + (group % count - (whole ? whole->first_group[d] : 0)) * size + local % size;
        group /= count;
        local /= size;
    }
    return doing;
}

uint64_t sl_begin_finding(const sl_launch_header *launch, const sl_site *site, uint64_t item,
                          const sl_source_object *object, sl_finding *finding, sl_finding_texts *texts) {
    const sl_launch_checks *checks = sl_checks_of(launch);
    *finding = (sl_finding){.in_kernel = true,
                            .program = checks->program,
                            .rank = item,
                            .own = sl_describe_doing(launch, site, item),
                            .region = object ? object->kind : SL_REGION_UNKNOWN,
                            .argument = object ? object->argument : -1};
    *texts = (sl_finding_texts){checks->kernel, object ? object->name : NULL, .lines = {site->line}};
    return sl_mix_key(sl_mix_key(checks->program, site->key), object ? object->key : 0);
}

static sl_finding_kind kind_of_fault(const sl_bounds *bounds, sl_region_kind region, bool within) {
    if (region == SL_REGION_NULL || region == SL_REGION_UNMAPPED)
        return region == SL_REGION_NULL ? SL_FOUND_NULL_POINTER : SL_FOUND_WILD_POINTER;
    if (bounds && bounds->size && !bounds->readable)
        return SL_FOUND_USE_AFTER_FREE;
    return within ? SL_FOUND_READ_ONLY : SL_FOUND_OUT_OF_BOUNDS;
}

void sl_checked_fault(const sl_launch_header *launch, const sl_site *site, uint64_t item,
                      const sl_source_object *object, const sl_bounds *bounds, int64_t offset, uint64_t size,
                      uint64_t bytes) {
    sl_finding finding;
    sl_finding_texts texts;
    uint64_t key = sl_begin_finding(launch, site, item, object, &finding, &texts);
    finding.region = bounds ? bounds->kind : finding.region;
    if (finding.region == SL_REGION_UNKNOWN) /* The pointer has strayed from memory that may be anywhere. */
        finding.region = SL_REGION_UNMAPPED;
    bool is_nowhere = finding.region == SL_REGION_NULL || finding.region == SL_REGION_UNMAPPED;
    finding.offset = offset + (int64_t)(is_nowhere && bounds ? bounds->base : 0);
    finding.size = is_nowhere ? 0 : bounds ? bounds->size : size;
    finding.bytes = bytes;
    finding.kind = kind_of_fault(bounds, finding.region, bytes <= size && (uint64_t)offset <= size - bytes);
    sl_add_finding(sl_mix_key(key, finding.region), 1, &finding, &texts);
}

void sl_checked_event(const sl_launch_header *launch, const sl_site *site, uint64_t item, uint64_t arrived,
                      uint64_t expected) {
    sl_finding finding;
    sl_finding_texts texts;
    uint64_t key = sl_begin_finding(launch, site, item, NULL, &finding, &texts);
    finding.kind = site->deed == SL_DOES_DIVISION ? SL_FOUND_DIVISION : SL_FOUND_BARRIER;
    finding.bytes = arrived;
    finding.size = expected;
    sl_add_finding(key, 1, &finding, &texts);
}

void sl_report_misuse(sl_finding_kind kind, const char *kernel, int argument, const char *format, ...) {
    char message[SL_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    uint64_t key = sl_mix_key(sl_mix_key((uintptr_t)format, (uint64_t)argument),
                              kernel ? sl_checksum((sl_span){kernel, strlen(kernel)}) : 0);
    sl_add_finding(key, 1, &(sl_finding){kind, .argument = argument}, &(sl_finding_texts){kernel, .message = message});
}
