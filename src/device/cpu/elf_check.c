#include "device/cpu/elf_check.h"

#include <elf.h>
#include <string.h>

typedef struct {
    sl_span image;
    const Elf64_Shdr *sections;
    uint32_t count;
    uint64_t symbol_count;
} sl_elf;

static bool lies_within(uint64_t offset, uint64_t size, uint64_t room) {
    return offset <= room && size <= room - offset;
}

static const void *content(const sl_elf *elf, const Elf64_Shdr *section) {
    return (const char *)elf->image.data + section->sh_offset;
}

static bool is_placed_well(const sl_elf *elf, const Elf64_Shdr *section) {
    bool is_table = section->sh_type == SHT_SYMTAB || section->sh_type == SHT_RELA;
    if (section->sh_size > INT32_MAX || section->sh_addralign > INT32_MAX ||
        !sl_is_power_of_two(SL_MAX(section->sh_addralign, 1)) || (is_table && section->sh_offset % 8))
        return false;
    return section->sh_type == SHT_NOBITS || lies_within(section->sh_offset, section->sh_size, elf->image.size);
}

static bool has_name(const sl_elf *elf, uint32_t table, uint32_t offset) {
    if (table >= elf->count)
        return false;
    const Elf64_Shdr *names = &elf->sections[table];
    return names->sh_type == SHT_STRTAB && offset < names->sh_size &&
           !((const char *)content(elf, names))[names->sh_size - 1];
}

static bool has_sound_symbols(sl_elf *elf, const Elf64_Shdr *table) {
    const Elf64_Sym *symbols = content(elf, table);
    bool sound = !elf->symbol_count && table->sh_size >= sizeof *symbols;
    elf->symbol_count = table->sh_size / sizeof *symbols;
    for (uint64_t i = 0; sound && i < elf->symbol_count; i++)
        sound = has_name(elf, table->sh_link, symbols[i].st_name);
    return sound;
}

static bool has_sound_relocations(const sl_elf *elf, const Elf64_Shdr *table) {
    const Elf64_Rela *relocations = content(elf, table);
    bool sound = table->sh_info < elf->count;
    for (uint64_t i = 0; sound && i < table->sh_size / sizeof *relocations; i++) {
        uint64_t bytes = ELF64_R_TYPE(relocations[i].r_info) == R_X86_64_64 ? sizeof(uint64_t) : sizeof(uint32_t);
        sound = ELF64_R_SYM(relocations[i].r_info) < elf->symbol_count &&
                lies_within(relocations[i].r_offset, bytes, elf->sections[table->sh_info].sh_size);
    }
    return sound;
}

bool sl_is_sound_object(sl_span image) {
    const Elf64_Ehdr *header = image.data;
    if (image.size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_type != ET_REL ||
        header->e_machine != EM_X86_64 || header->e_shoff % 8 || !header->e_shnum ||
        !lies_within(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), image.size))
        return false;
    sl_elf elf = {image, (const Elf64_Shdr *)((const char *)image.data + header->e_shoff), .count = header->e_shnum};
    const Elf64_Shdr *end = elf.sections + elf.count;
    bool sound = true;
    for (const Elf64_Shdr *section = elf.sections; sound && section < end; section++)
        sound = is_placed_well(&elf, section);
    for (const Elf64_Shdr *section = elf.sections; sound && section < end; section++)
        sound = has_name(&elf, header->e_shstrndx, section->sh_name) &&
                (section->sh_type != SHT_SYMTAB || has_sound_symbols(&elf, section));
    for (const Elf64_Shdr *section = elf.sections; sound && section < end; section++)
        sound = section->sh_type != SHT_RELA || has_sound_relocations(&elf, section);
    return sound;
}
