#include "core/compiler_library.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Elf64_Nhdr header;
    char owner[sizeof ELF_NOTE_GNU];
    uint8_t id[20];
} sl_build_note;

static char path[PATH_MAX];
static sl_build_note notes[2]; /* The driver's and the compiler's. */
static _Atomic bool identified;

static bool read_at(int file, void *out, size_t size, uint64_t offset) {
    return pread(file, out, size, (off_t)offset) == (ssize_t)size;
}

static bool find_build_note(int file, const Elf64_Phdr *segment, sl_build_note *out) {
    for (uint64_t at = 0; at < segment->p_filesz && read_at(file, out, sizeof *out, segment->p_offset + at);) {
        if (out->header.n_type == NT_GNU_BUILD_ID && out->header.n_descsz == sizeof out->id)
            return true;
        at += sizeof out->header + sl_round_up(out->header.n_namesz, 4) + sl_round_up(out->header.n_descsz, 4);
    }
    return false;
}

static bool read_build_note(const char *library, sl_build_note *out) {
    int file = open(library, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    bool found = false;
    unsigned count = read_at(file, &header, sizeof header, 0) ? header.e_phnum : 0;
    for (unsigned i = count; !found && i-- > 0;) /* Notes come last. */
        found = read_at(file, &segment, sizeof segment, header.e_phoff + i * sizeof segment) &&
                segment.p_type == PT_NOTE && find_build_note(file, &segment, out);
    close(file);
    return found;
}

/* The driver may have been named through a link, or by a relative path that a later chdir would spoil. And by the time
 * of the first build, an upgrade may have replaced both files. */
__attribute__((constructor)) static void find_compiler(void) {
    Dl_info self;
    char driver[PATH_MAX];
    if (!dladdr(path, &self) || !realpath(self.dli_fname, driver))
        return;
    bool has_id = read_build_note(driver, &notes[0]);
    (void)snprintf(path, sizeof path, "%s/libsealevel-compiler.so", dirname(driver));
    identified = has_id && read_build_note(path, &notes[1]);
}

bool sl_driver_identity(sl_digest *out) {
    *out = sl_digest_add((sl_digest){0}, notes, sizeof notes);
    return identified;
}

const char *sl_compiler_path(void) {
    sl_build_note note;
    if (!read_build_note(path, &note) || memcmp(&note, &notes[1], sizeof note) != 0)
        identified = false;
    return path;
}

sl_status sl_load_compiler(const sl_compiler **out) {
    static const sl_compiler *_Atomic loaded;
    *out = loaded;
    if (*out)
        return SL_OK;
    if (!*path)
        return sl_fail(SL_INTERNAL, "cannot find the folder that the driver was loaded from");
    void *library = dlopen(sl_compiler_path(), RTLD_LAZY | RTLD_LOCAL);
    *out = library ? dlsym(library, "sealevel_compiler") : NULL;
    if (!*out)
        return sl_fail(SL_INTERNAL, "cannot load the compiler: %s", dlerror());
    loaded = *out;
    return SL_OK;
}
