/* The compiler as the runtime sees it. It is a library of its own, so that a process loads LLVM only when it has
 * something to compile. Every function may be called from many threads at once, with any stack size and any
 * floating-point mode. Results live in the arena that the caller passes, and hold no reference to the compiler. */
#pragma once

#include "base/arena.h"
#include "base/status.h"
#include "compiler/facts.h"
#include "compiler/image.h"
#include "compiler/launch.h"

typedef enum {
    SL_ARG_VALUE,    /* `size` bytes, copied. */
    SL_ARG_GLOBAL,   /* A 64-bit address. */
    SL_ARG_CONSTANT, /* The same, to memory that the kernel only reads. */
    SL_ARG_LOCAL,    /* A 64-bit byte offset from the start of the local-memory arguments. */
    SL_ARG_IMAGE,    /* An sl_image. */
    SL_ARG_SAMPLER,  /* 64 bits, with the flags of compiler/image.h. */
} sl_arg_kind;

/* Of a pointer argument: `restrict` is its own, and the others are those of what it points to. */
enum { SL_ARG_IS_CONST = 1, SL_ARG_IS_RESTRICT = 2, SL_ARG_IS_VOLATILE = 4 };

typedef struct {
    uint8_t kind; /* One of SL_IMAGE_*. */
    bool reads, writes;
} sl_image_info;

typedef struct {
    sl_arg_kind kind;
    uint32_t size, offset; /* In the launch block. */
    const char *name;      /* Empty if the module gives none. */
    const char *type;      /* As OpenCL C would spell it, without signedness: "float4", "int*", "struct". */
    const char *declared;  /* The type as the source names it, such as "uint*" or "real". Empty for SPIR-V. */
    uint32_t qualifiers;   /* A mask of SL_ARG_IS_*. */
    sl_image_info image;   /* Zero for any other argument. */
} sl_arg_info;

/* Of an image or a sampler in a launch block. */
static inline uint32_t sl_arg_mode(const sl_arg_info *arg, const uint8_t *block) {
    uint32_t mode;
    __builtin_memcpy(&mode, block + arg->offset + (arg->kind == SL_ARG_IMAGE ? offsetof(sl_image, mode) : 0),
                     sizeof mode);
    return mode;
}

typedef struct {
    const char *name;
    const char *symbol;     /* Of its function in the bitcode. */
    const char *attributes; /* As in the source, with spaces between them: "reqd_work_group_size(8,1,1)". */
    const sl_arg_info *args;
    uint32_t arg_count;
    uint32_t launch_bytes;           /* The header and all arguments. */
    uint32_t required_group_size[3]; /* Zero where the kernel takes any. */
    uint32_t hinted_group_size[3];
    uint32_t required_sub_group_size; /* Or zero. */
    uint64_t local_bytes;             /* Of its own local variables, without arguments. */
    uint64_t private_bytes;           /* For each work-item, before optimisation. */
    bool uniform_groups;              /* Its source promises that the group size divides the global size. */
    bool prints;                      /* The last 64 bits of its launch block are the address of an sl_print_buffer. */
} sl_kernel_info;

/* From the weakest claim on a name to the strongest. */
typedef enum { SL_LINK_INTERNAL, SL_LINK_IMPORT, SL_LINK_ONCE, SL_LINK_EXPORT } sl_linkage;

/* A function or a variable that the host or another program can name, or one that the program lacks. */
typedef struct {
    const char *name;
    const char *alias; /* A second name that the host may use for a variable, or empty. */
    sl_linkage linkage;
    uint32_t unit;    /* Of an import: the sl_unit whose own program knows the name. */
    bool is_function; /* Or else a variable. */
    bool is_callable; /* Through a pointer. */
    uint64_t address; /* A variable's offset in the block, or the value of a pointer to a function. */
    uint64_t size;    /* Of a variable. */
} sl_symbol;

/* A 64-bit word of the block, to which an import's address must be added. */
typedef struct {
    uint64_t offset;
    uint32_t symbol;
} sl_reference;

/* The block of a module's program-scope variables, which the runtime keeps in device memory. */
typedef struct {
    sl_span initial;          /* Its first bytes; the rest start as zero. */
    uint64_t size, alignment; /* The size is zero if there are no variables. */
    const uint64_t *pointers; /* Offsets of the 64-bit words to which the block's own address must be added. */
    uint32_t pointer_count;
    const sl_reference *references;
    uint32_t reference_count;
} sl_variables;

/* A checked module in the scalar form of docs/compiler.md, fit for any device. */
typedef struct {
    sl_span bitcode;
    const sl_kernel_info *kernels;
    uint32_t kernel_count;
    sl_variables variables;
    const sl_symbol *symbols; /* Sorted by name. */
    uint32_t symbol_count;
    bool calls_pointers;
} sl_program;

/* Refuses a program that has imports, and so cannot run by itself. */
static inline sl_status sl_check_complete(const sl_program *program) {
    for (uint32_t i = 0; i < program->symbol_count; i++)
        if (program->symbols[i].linkage == SL_LINK_IMPORT)
            return sl_fail(SL_BUILD_FAILED, "the %s \"%.700s\" is imported, and nothing defines it",
                           program->symbols[i].is_function ? "function" : "variable", program->symbols[i].name);
    return SL_OK;
}

typedef struct {
    uint32_t id;
    const void *value; /* As many bytes as the constant's type has; one for a boolean. */
} sl_spec_constant;

/* One of several programs that are linked after each has been loaded by itself. Their code is read again, as one
 * program with all of their kernels in order. Their mutable variables stay where they are, and become its imports. */
typedef struct sl_unit {
    uint32_t index;
    const sl_program *program;        /* As it was read by itself. */
    const struct sl_unit **providers; /* For each symbol of that: the unit that defines it, if it is an import. */
} sl_unit;

/* How much of a source's debug information its program keeps. */
typedef enum { SL_DEBUG_NONE, SL_DEBUG_LINES, SL_DEBUG_VARIABLES } sl_debug_level;

/* The folder that debug information names for a source that was in no file. It leaves room for the real one. */
#define SL_SOURCE_FOLDER_PART "/sealevel-sources-are-not-written-until-the-kernel-is-loaded...."
#define SL_SOURCE_FOLDER SL_SOURCE_FOLDER_PART SL_SOURCE_FOLDER_PART SL_SOURCE_FOLDER_PART SL_SOURCE_FOLDER_PART

/* A chain of SPIR-V modules to link, or else objects to link: the spir64 bitcode that clang makes of OpenCL C. */
typedef struct sl_source {
    sl_span spirv;
    const sl_spec_constant *constants;
    uint32_t constant_count;
    const sl_span *objects;
    uint32_t object_count;
    const struct sl_source *next;
    const sl_unit *unit;  /* Null, or else set all along the chain, in which the modules of a unit are neighbours. */
    sl_debug_level debug; /* That of the first counts. */
} sl_source;

/* The first of a chain of modules may also have objects, which are then linked with them. */
static inline bool sl_has_modules(const sl_source *source) {
    return source->spirv.data || !source->object_count;
}

typedef enum { SL_ISA_SSE2, SL_ISA_AVX2, SL_ISA_AVX512, SL_ISA_PTX } sl_isa;

typedef struct {
    sl_isa isa;           /* The x86 ones are x86-64 levels 1, 3 and 4. */
    uint32_t sm;          /* PTX: the compute capability, as in 90. */
    uint32_t ptx_version; /* PTX: the newest that the driver reads, as in 87. */
} sl_target;

/* A kernel may require any of the first sl_sub_group_size_count sizes. */
enum { SL_LEAST_SUB_GROUP = 4, SL_CPU_SUB_GROUP = 16, SL_GPU_SUB_GROUP = 32 };
#define SL_SUB_GROUP_SIZES SL_LEAST_SUB_GROUP, 8, SL_CPU_SUB_GROUP, SL_GPU_SUB_GROUP, 64

static inline uint32_t sl_sub_group_size_count(sl_target target) {
    return target.isa == SL_ISA_PTX ? 4 : 5;
}

/* A sub-group is a run of this many linear local ids. A group's last one may have fewer. */
static inline uint32_t sl_sub_group_width(const sl_kernel_info *kernel, sl_target target) {
    uint32_t usual = target.isa == SL_ISA_PTX ? SL_GPU_SUB_GROUP : SL_CPU_SUB_GROUP;
    return kernel->required_sub_group_size ? kernel->required_sub_group_size : usual;
}

static inline sl_status sl_check_sub_group_size(const sl_kernel_info *kernel, sl_target target) {
    uint32_t width = sl_sub_group_width(kernel, target),
             most = SL_LEAST_SUB_GROUP << (sl_sub_group_size_count(target) - 1);
    if (sl_is_power_of_two(width) && width >= SL_LEAST_SUB_GROUP && width <= most)
        return SL_OK;
    return sl_fail(SL_BUILD_FAILED,
                   "kernel %.200s requires sub-groups of %u, and the device has the powers of two from %d to %u",
                   kernel->name, width, SL_LEAST_SUB_GROUP, most);
}

typedef struct {
    bool unoptimized;       /* Run only the passes that code generation needs. */
    bool exact_divide_sqrt; /* Float division and square root are correctly rounded. */
    bool flush_denormals; /* Arithmetic on floats takes and gives them as zeros. On the CPU, so does that on doubles. */
    bool steppable; /* It is unoptimized and has debug information, so the CPU runs it in the form for a debugger. */
} sl_build_options;

/* All that one compiled form of a kernel may take for granted. */
typedef struct {
    uint32_t group_size[3];
    bool zero_offset; /* The global offset is zero in every dimension. */
    bool partial;     /* The launch is a part of the sl_whole_range in its header. */
    bool counts;      /* The code adds what it does to the counters of compiler/counters.h. */
    /* The modes of its images and samplers are those in `block`, for which `modes` stands in the key. Without a
     * block, images are taken to be RGBA8. */
    const uint8_t *block;
    uint64_t modes;
    /* A gang shape to use as far as the kernel allows; zero leaves the choice to the compiler. On a GPU, it is the
     * work-items of one thread, along x and y. */
    uint16_t lanes, rows;
    /* Of that shape: this or the next in which the group has room. ptx/plan.c says what it means on a GPU. */
    uint8_t lane_dimension;
    /* The rest is for the CPU. */
    bool compact;  /* Every pointer argument is null or lies in an allocation of at most SL_COMPACT_BYTES. */
    bool checked;  /* The code tests what it does, and calls the functions of compiler/checks.h. */
    bool merge[3]; /* The range is large enough in that dimension for a gang to span several groups. */
} sl_variant;

/* Every field of a variant, without padding, to compare or to hash. */
typedef struct {
    uint32_t words[7];
} sl_variant_key;

static inline sl_variant_key sl_key_of_variant(const sl_variant *v) {
    return (sl_variant_key){{v->group_size[0], v->group_size[1], v->group_size[2], v->lanes | (uint32_t)v->rows << 16,
                             v->zero_offset | v->compact << 1 | v->merge[0] << 2 | v->merge[1] << 3 |
                                 v->merge[2] << 13 | v->partial << 4 | v->lane_dimension << 5 | v->checked << 14 |
                                 v->counts << 15,
                             (uint32_t)v->modes, (uint32_t)(v->modes >> 32)}};
}

/* Hears of each stage's result as text: "scalar", "gang" and so on, "assembly" last, and "shape" for the reasons
 * behind the gang shape. It is called on another thread while the caller waits. */
typedef struct {
    void (*show)(void *user, const char *stage, const char *text);
    void *user;
} sl_observer;

typedef struct {
    const sl_program *program;
    const sl_kernel_info *kernel; /* Null asks for all functions as they are, in an x86-64 object that cannot run. */
    sl_target target;
    sl_build_options options;
    sl_variant variant;
    sl_observer observer;  /* May be zero. */
    const sl_facts *facts; /* May be null. Its fields are those of the code that was compiled without it. */
} sl_request;

enum { SL_OTHER_GANGS = 4 };

typedef struct {
    uint16_t lanes, rows;
    uint8_t dimension; /* Of the lanes. */
} sl_gang_shape;

typedef struct {
    sl_span image;      /* An x86-64 ELF relocatable object, or PTX text whose last byte is NUL. */
    const char *symbol; /* Of the entry point: an sl_cpu_entry, or a PTX kernel whose parameter is the launch block. */
    /* What precedes the local-memory arguments, in the CPU's scratch memory or a GPU's dynamic shared memory. A
     * multiple of SL_MAX_ALIGNMENT. */
    uint64_t scratch_bytes;
    sl_fields fields;
    uint32_t tile[3];    /* Work-items, which on a GPU are those of one block. */
    uint32_t threads[3]; /* Of that block. Zero on the CPU. */
    uint16_t lanes, rows;
    sl_gang_shape other_gangs[SL_OTHER_GANGS]; /* That may prove faster, the likeliest first. Zeros follow them. */
    bool flush_denormals;                      /* On the CPU, the code then expects the FTZ and DAZ modes. */
    /* The rest is for the CPU. */
    bool bounded;            /* The kernel has no loop, so a launch ends in a time that follows from its size. */
    bool keeps_groups_apart; /* Whatever the variant says of merging them. */
    bool steppable;          /* It is in the form of compiler/steps.h, and its image is for a debugger too. */
    bool in_order;           /* The device sets this, to run all tiles of a launch on one thread. */
    sl_span sources;         /* The files of SL_SOURCE_FOLDER: for each, its name and then its text, with their NULs. */
} sl_code;

typedef struct {
    /* Reads and checks a module. Whatever is wrong with it is found here. */
    sl_status (*read)(const sl_source *source, sl_arena *arena, sl_program *out);
    /* Compiles one kernel. */
    sl_status (*compile)(const sl_request *request, sl_arena *arena, sl_code *out);
    /* The cause of this thread's last failure, fit for a build log. */
    const char *(*message)(void);
} sl_compiler;

/* The library's one export. */
SL_EXPORT extern const sl_compiler sealevel_compiler;
