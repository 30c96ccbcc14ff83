#include "core/link.h"

#include "core/variables.h"

/* A link in the making. Its parts are the modules that it was given, and all that those were linked with before. */
typedef struct {
    sl_linkable *const *modules;
    uint32_t module_count;
    FILE *log;
    sl_arena arena; /* Goes to the joined module. */
    sl_module **parts;
    sl_unit *units;
    uint32_t part_count;
} sl_link;

static sl_status no_memory(void) {
    return sl_fail(SL_NO_HOST_MEMORY, "out of memory to link modules");
}

void sl_linkable_release(sl_linkable *linkable) {
    if (linkable->joined)
        sl_module_release(linkable->joined);
    sl_module_release(linkable->own);
}

bool sl_has_imports(const sl_module *module) {
    for (uint32_t i = 0; i < module->program.symbol_count; i++)
        if (module->program.symbols[i].linkage == SL_LINK_IMPORT)
            return true;
    return false;
}

static bool needs_link(const sl_linkable *linkable) {
    return !linkable->joined && (sl_has_imports(linkable->own) || linkable->own->program.calls_pointers);
}

static uint32_t index_of(sl_module *const *parts, uint32_t count, const sl_module *part) {
    uint32_t index = 0;
    while (index < count && parts[index] != part)
        index++;
    return index;
}

/* Follows a symbol of a part to its definition. */
static const sl_module *follow(const sl_module *joined, uint32_t index, const sl_symbol **symbol) {
    const sl_module *part = joined->parts[index];
    if ((*symbol)->linkage != SL_LINK_IMPORT)
        return part;
    part = joined->parts[joined->units[index].providers[*symbol - part->program.symbols]->index];
    *symbol = sl_module_symbol(part, (*symbol)->name);
    return part;
}

const sl_module *sl_linked_symbol(const sl_linkable *linkable, const sl_symbol **symbol) {
    const sl_module *joined = linkable->joined;
    if (!joined)
        return (*symbol)->linkage == SL_LINK_IMPORT ? NULL : linkable->own;
    return follow(joined, index_of(joined->parts, joined->part_count, linkable->own), symbol);
}

sl_module *sl_linked_kernel(const sl_linkable *linkable, const sl_kernel_info **kernel) {
    sl_module *joined = linkable->joined;
    if (!joined)
        return sl_has_imports(linkable->own) ? NULL : linkable->own;
    *kernel = joined->program.kernels + (*kernel - linkable->own->program.kernels);
    for (uint32_t i = 0; joined->parts[i] != linkable->own; i++)
        *kernel += joined->parts[i]->program.kernel_count;
    return joined;
}

uint32_t sl_count_providers(sl_linkable *const *modules, uint32_t count, const char *name, const sl_linkable **first) {
    uint32_t found = 0;
    sl_linkage strongest = SL_LINK_IMPORT;
    for (uint32_t i = 0; i < count; i++) {
        const sl_symbol *symbol = sl_module_symbol(modules[i]->own, name);
        if (symbol && symbol->linkage > strongest) {
            strongest = symbol->linkage;
            *first = modules[i];
            found = 1;
        } else if (symbol && symbol->linkage == SL_LINK_EXPORT && modules[i] != *first) {
            found++;
        }
    }
    return found;
}

static sl_status add_part(sl_link *link, sl_module *part, sl_unit **out) {
    uint32_t index = index_of(link->parts, link->part_count, part);
    *out = &link->units[index];
    if (index < link->part_count)
        return SL_OK;
    if (part->device != link->modules[0]->own->device)
        return sl_fail(SL_BUILD_FAILED, "the modules were made for different devices");
    link->parts[link->part_count++] = part;
    **out = (sl_unit){index, &part->program, SL_NEW(&link->arena, const sl_unit *, part->program.symbol_count)};
    return (*out)->providers ? SL_OK : no_memory();
}

/* A module is linked only once, so its imports keep what they were given. */
static sl_status add_earlier_link(sl_link *link, const sl_module *joined) {
    for (uint32_t i = 0; i < joined->part_count; i++) {
        sl_unit *unit, *provider;
        SL_TRY(add_part(link, joined->parts[i], &unit));
        for (uint32_t j = 0; j < unit->program->symbol_count; j++) {
            if (!joined->units[i].providers[j])
                continue;
            SL_TRY(add_part(link, joined->parts[joined->units[i].providers[j]->index], &provider));
            unit->providers[j] = provider;
        }
    }
    return SL_OK;
}

static sl_status choose_provider(sl_link *link, uint32_t module, sl_unit *unit, uint32_t symbol) {
    const char *name = unit->program->symbols[symbol].name;
    const sl_linkable *first;
    uint32_t count = sl_count_providers(link->modules, link->module_count, name, &first);
    if (count != 1) {
        const char *fault = count ? "several modules export it" : "no module exports it";
        fprintf(link->log, "module %u imports \"%s\", and %s\n", module, name, fault);
        return sl_fail(SL_BUILD_FAILED, "not every import has exactly one definition");
    }
    sl_unit *provider;
    SL_TRY(add_part(link, first->own, &provider));
    unit->providers[symbol] = provider;
    return SL_OK;
}

/* Goes on after a failure, so that the log names every import at fault. */
static sl_status add_module(sl_link *link, uint32_t module) {
    const sl_linkable *linkable = link->modules[module];
    if (linkable->joined)
        return add_earlier_link(link, linkable->joined);
    sl_unit *unit;
    SL_TRY(add_part(link, linkable->own, &unit));
    sl_status status = SL_OK;
    for (uint32_t i = 0; i < unit->program->symbol_count; i++) {
        sl_status chosen =
            unit->program->symbols[i].linkage == SL_LINK_IMPORT ? choose_provider(link, module, unit, i) : SL_OK;
        status = chosen == SL_OK ? status : chosen;
    }
    return status;
}

static sl_status gather_parts(sl_link *link) {
    size_t room = link->module_count;
    for (uint32_t i = 0; i < link->module_count; i++)
        room += link->modules[i]->joined ? link->modules[i]->joined->part_count : 0;
    link->parts = SL_NEW(&link->arena, sl_module *, room);
    link->units = SL_NEW(&link->arena, sl_unit, room);
    if (!link->parts || !link->units)
        return no_memory();
    sl_status status = SL_OK;
    for (uint32_t i = 0; i < link->module_count && status != SL_NO_HOST_MEMORY; i++) {
        sl_status added = add_module(link, i);
        status = added == SL_OK ? status : added;
    }
    return status;
}

static sl_status join(sl_link *link, sl_module **out) {
    sl_build **builds = SL_NEW(&link->arena, sl_build *, link->part_count), *build = NULL;
    if (!builds)
        return no_memory();
    for (uint32_t i = 0; i < link->part_count; i++)
        builds[i] = link->parts[i]->build;
    sl_status status = sl_build_units(builds, link->units, link->part_count, &build);
    if (status == SL_OK)
        status = sl_module_open(link->parts[0]->device, build, out);
    sl_build_release(build);
    return status;
}

/* Fills in what the block of the joined module, or of one of its parts, refers to. */
static sl_status bind(sl_module *joined, const sl_module *module) {
    const sl_variables *variables = &module->program.variables;
    uint64_t *addresses = SL_NEW(&joined->arena, uint64_t, variables->reference_count);
    if (!addresses)
        return no_memory();
    for (uint32_t i = 0; i < variables->reference_count; i++) {
        const sl_symbol *wanted = &module->program.symbols[variables->references[i].symbol];
        uint32_t index = module == joined ? wanted->unit : index_of(joined->parts, joined->part_count, module);
        const sl_symbol *symbol = sl_module_symbol(joined->parts[index], wanted->name);
        if (!symbol)
            return sl_fail(SL_INTERNAL, "a linked module has lost the variable \"%.700s\"", wanted->name);
        const sl_module *owner = follow(joined, index, &symbol);
        addresses[i] = symbol->address + (symbol->is_function ? 0 : (uintptr_t)owner->variables.address);
    }
    return variables->reference_count ? sl_bind_variables(variables, &module->variables, addresses) : SL_OK;
}

static sl_status hand_over(sl_link *link, sl_module *joined) {
    joined->parts = link->parts;
    joined->units = link->units;
    joined->part_count = link->part_count;
    joined->link_arena = link->arena;
    link->arena = (sl_arena){0};
    for (uint32_t i = 0; i < joined->part_count; i++)
        sl_ref(&joined->parts[i]->refs);
    SL_TRY(bind(joined, joined));
    for (uint32_t i = 0; i < link->module_count; i++)
        if (!link->modules[i]->joined)
            SL_TRY(bind(joined, link->modules[i]->own));
    for (uint32_t i = 0; i < link->module_count; i++)
        if (needs_link(link->modules[i]) &&
            atomic_compare_exchange_strong(&link->modules[i]->joined, &(sl_module *){NULL}, joined))
            sl_ref(&joined->refs);
    return SL_OK;
}

sl_status sl_link_modules(sl_linkable *const *modules, uint32_t count, FILE *log) {
    bool is_needed = false;
    for (uint32_t i = 0; i < count; i++)
        is_needed |= needs_link(modules[i]);
    if (!is_needed)
        return SL_OK;
    sl_link link = {.modules = modules, .module_count = count, .log = log};
    sl_module *joined = NULL;
    sl_status status = gather_parts(&link);
    if (status == SL_OK)
        status = join(&link, &joined);
    if (status == SL_OK)
        status = hand_over(&link, joined);
    if (joined)
        sl_module_release(joined);
    sl_arena_release(&link.arena);
    if (status != SL_OK)
        fprintf(log, "%s\n", sl_message());
    return status;
}
