#include "device/cpu/loader.h"

#include "base/arena.h"
#include "base/memory.h"
#include "device/cpu/debugger.h"
#include "device/cpu/elf_check.h"
#include "device/cpu/imports.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* Every symbol has one of these near the code. Its address field is the symbol's GOT entry, and its jump lets a
 * 32-bit call reach a library that lies anywhere. */
typedef struct {
    uint8_t jump[8];
    uint64_t address;
} sl_stub;

typedef struct {
    sl_arena arena;
    const char *image;
    const Elf64_Shdr *sections;
    uint32_t section_count;
    const char *section_names, *symbol_names;
    const Elf64_Sym *symbols;
    uint64_t symbol_count;
    uint64_t *offsets; /* Of each loaded section in the mapping. */
    sl_stub *stubs;    /* At the start of the mapping. */
} sl_loading;

static bool is_loaded(const Elf64_Shdr *section) {
    return (section->sh_flags & SHF_ALLOC) && section->sh_type != SHT_X86_64_UNWIND;
}

static sl_status read_tables(sl_loading *loading, sl_span image) {
    const Elf64_Ehdr *header = image.data;
    if (!sl_is_sound_object(image))
        return sl_fail(SL_INTERNAL, "the kernel's code is not an x86-64 relocatable object");
    loading->image = image.data;
    loading->sections = (const Elf64_Shdr *)(loading->image + header->e_shoff);
    loading->section_count = header->e_shnum;
    loading->section_names = loading->image + loading->sections[header->e_shstrndx].sh_offset;
    for (const Elf64_Shdr *section = loading->sections; section < loading->sections + header->e_shnum; section++)
        if (section->sh_type == SHT_SYMTAB) {
            loading->symbols = (const Elf64_Sym *)(loading->image + section->sh_offset);
            loading->symbol_count = section->sh_size / sizeof(Elf64_Sym);
            loading->symbol_names = loading->image + loading->sections[section->sh_link].sh_offset;
            return SL_OK;
        }
    return sl_fail(SL_INTERNAL, "the kernel's code has no symbols");
}

/* Gives the bytes needed and the largest alignment, which may be more than a page's. */
static sl_status lay_out(sl_loading *loading, uint64_t *size, uint64_t *alignment) {
    loading->offsets = SL_NEW(&loading->arena, uint64_t, loading->section_count);
    if (!loading->offsets)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while loading a kernel");
    *size = loading->symbol_count * sizeof(sl_stub);
    *alignment = 1;
    for (uint32_t i = 0; i < loading->section_count; i++) {
        const Elf64_Shdr *section = &loading->sections[i];
        const char *name = loading->section_names + section->sh_name;
        if (!is_loaded(section))
            continue;
        /* Constants that hold addresses are writable only for the sake of relocation. */
        if ((section->sh_flags & SHF_WRITE) && section->sh_size && !strstr(name, "data.rel.ro"))
            return sl_fail(SL_INTERNAL, "the kernel's code has writable data in %s", name);
        loading->offsets[i] = sl_round_up(*size, SL_MAX(section->sh_addralign, 1));
        *size = loading->offsets[i] + section->sh_size;
        *alignment = SL_MAX(*alignment, section->sh_addralign);
    }
    return SL_OK;
}

static char *section_address(const sl_loading *loading, uint32_t index) {
    return (char *)loading->stubs + loading->offsets[index];
}

static sl_status resolve_symbols(const sl_loading *loading, const char *entry, sl_object *out) {
    for (uint64_t i = 1; i < loading->symbol_count; i++) {
        const Elf64_Sym *symbol = &loading->symbols[i];
        const char *name = loading->symbol_names + symbol->st_name;
        uint64_t address = symbol->st_value;
        if (symbol->st_shndx == SHN_UNDEF) {
            address = (uintptr_t)sl_cpu_import(name);
            if (!address && strcmp(name, "_GLOBAL_OFFSET_TABLE_") != 0)
                return sl_fail(SL_INTERNAL, "the kernel's code calls %s, which the driver does not provide", name);
        } else if (symbol->st_shndx < loading->section_count) {
            address += (uintptr_t)section_address(loading, symbol->st_shndx);
            if (strcmp(name, entry) == 0)
                out->entry = (void *)address;
        }
        loading->stubs[i] = (sl_stub){{0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc}, address}; /* jmp *2(%rip) */
    }
    return out->entry ? SL_OK : sl_fail(SL_INTERNAL, "the kernel's code has no entry point %s", entry);
}

static sl_status relocate(const sl_loading *loading, char *section, const Elf64_Rela *relocation) {
    char *place = section + relocation->r_offset;
    uint64_t index = ELF64_R_SYM(relocation->r_info), type = ELF64_R_TYPE(relocation->r_info);
    const sl_stub *stub = &loading->stubs[index];
    uint64_t target;
    switch (type) {
    case R_X86_64_64: memcpy(place, &(uint64_t){stub->address + relocation->r_addend}, sizeof(uint64_t)); return SL_OK;
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
        target = loading->symbols[index].st_shndx == SHN_UNDEF ? (uintptr_t)stub : stub->address;
        break;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX: target = (uintptr_t)&stub->address; break;
    default: return sl_fail(SL_INTERNAL, "the kernel's code has a relocation of type %u", (unsigned)type);
    }
    int64_t distance = (int64_t)(target + relocation->r_addend - (uintptr_t)place);
    if (distance != (int32_t)distance)
        return sl_fail(SL_NO_RESOURCES, "the kernel's code and constants take more than 2 GiB");
    memcpy(place, &(int32_t){(int32_t)distance}, sizeof(int32_t));
    return SL_OK;
}

static sl_status fill_sections(const sl_loading *loading) {
    const Elf64_Shdr *sections = loading->sections;
    for (uint32_t i = 0; i < loading->section_count; i++)
        if (is_loaded(&sections[i]) && sections[i].sh_type != SHT_NOBITS)
            memcpy(section_address(loading, i), loading->image + sections[i].sh_offset, sections[i].sh_size);
    for (uint32_t i = 0; i < loading->section_count; i++) {
        if (sections[i].sh_type != SHT_RELA || !is_loaded(&sections[sections[i].sh_info]))
            continue;
        const Elf64_Rela *relocations = (const Elf64_Rela *)(loading->image + sections[i].sh_offset);
        for (uint64_t r = 0; r < sections[i].sh_size / sizeof *relocations; r++)
            SL_TRY(relocate(loading, section_address(loading, sections[i].sh_info), &relocations[r]));
    }
    return SL_OK;
}

static sl_status load(sl_loading *loading, sl_span image, const char *symbol, sl_object *out) {
    uint64_t size, alignment;
    SL_TRY(read_tables(loading, image));
    SL_TRY(lay_out(loading, &size, &alignment));
    size += alignment;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a kernel's code");
    out->mapping = (sl_span){mapping, size};
    loading->stubs = (sl_stub *)sl_round_up((uintptr_t)mapping, alignment);
    SL_TRY(resolve_symbols(loading, symbol, out));
    SL_TRY(fill_sections(loading));
    if (mprotect(mapping, size, PROT_READ | PROT_EXEC) != 0)
        return sl_fail(SL_UNSUPPORTED, "the system does not let generated code run: %s", strerrordesc_np(errno));
    return SL_OK;
}

/* The debugger gets a copy that says where each section is, and relocates the debug information itself. */
static sl_status show_to_debugger(const sl_loading *loading, const sl_code *code, sl_object *out) {
    Elf64_Ehdr *copy = sl_calloc(1, code->image.size);
    if (!copy)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while loading a kernel");
    memcpy(copy, code->image.data, code->image.size);
    Elf64_Shdr *sections = (Elf64_Shdr *)((char *)copy + copy->e_shoff);
    for (uint32_t i = 0; i < loading->section_count; i++)
        if (is_loaded(&sections[i]))
            sections[i].sh_addr = (uintptr_t)section_address(loading, i);
    return sl_debugger_add(copy, code->image.size, code->sources, &out->debugged);
}

sl_status sl_object_load(const sl_code *code, sl_object *out) {
    sl_loading loading = {0};
    *out = (sl_object){0};
    sl_status status = load(&loading, code->image, code->symbol, out);
    if (status == SL_OK && code->steppable)
        status = show_to_debugger(&loading, code, out);
    sl_arena_release(&loading.arena);
    if (status != SL_OK)
        sl_object_unload(out);
    return status;
}

void sl_object_unload(const sl_object *object) {
    sl_debugger_remove(object->debugged);
    if (object->mapping.data)
        munmap((void *)object->mapping.data, object->mapping.size);
}
