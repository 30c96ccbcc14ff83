/* What a kernel can be compiled to take for granted about its arguments, once launches have shown them to be stable. */
#pragma once

#include "base/common.h"

enum { SL_MAX_FIELDS = 48, SL_MAX_POINTER_FIELDS = 16 };

/* An integer or a pointer in the launch block: an argument, a member of one, or a part of the header. */
typedef struct {
    uint16_t offset;
    uint8_t bytes;
    bool is_pointer;
} sl_launch_field;

/* Those that a kernel reads. Its pointers come first. */
typedef struct {
    sl_launch_field items[SL_MAX_FIELDS];
    uint32_t count, pointer_count;
} sl_fields;

/* What is known of the allocation that a pointer points into. Zero is nothing. */
enum {
    SL_OBJECT_NUMBER = 0x1f,  /* Unless one is zero, pointers with different numbers reach no common byte. */
    SL_OBJECT_COMPACT = 0x20, /* It has at most SL_COMPACT_BYTES. */
    SL_OBJECT_HUGE = 0x40,    /* It does not fit in the cache. */
    SL_OBJECT_ALIGNED = 0x80, /* The pointer itself is a multiple of SL_ALIGNED_BYTES. Only a GPU is told. */
    /* The bits from here on are its size, if the pointer is its start and it is small. Only the CPU is told. */
    SL_OBJECT_SIZE_SHIFT = 8,
};

enum { SL_MOST_KNOWN_BYTES = 64 << 10 };

enum { SL_ALIGNED_BYTES = 16 }; /* The widest access of a GPU's thread. */

/* It has no padding, so that it can be hashed. */
typedef struct {
    uint64_t known;                 /* A bit for each field. */
    uint64_t values[SL_MAX_FIELDS]; /* An integer, or SL_OBJECT_*. */
    sl_fields fields;
} sl_facts;

/* Gives false if nothing is known of the field at this offset. */
static inline bool sl_find_fact(const sl_facts *facts, sl_launch_field field, uint64_t *value) {
    for (uint32_t i = 0; facts && i < facts->fields.count; i++) {
        sl_launch_field other = facts->fields.items[i];
        if (facts->known >> i & 1 && other.offset == field.offset && other.bytes == field.bytes &&
            other.is_pointer == field.is_pointer) {
            *value = facts->values[i];
            return true;
        }
    }
    return false;
}
