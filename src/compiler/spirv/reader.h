/* The SPIR-V reader's own state. A module is split into instructions once. Then each instruction is looked up in a
 * table of rules, has its operands checked against the rule's signature, and goes to the rule's handler. A handler
 * that refuses gives only the cause, and read.c adds which instruction it was. docs/spirv.md says what is accepted. */
#pragma once

#include "compiler/ir/ops.h"
#include "compiler/opencl_c/copy.h"
#include "compiler/program/indirect.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.h>

enum {
    SL_SPIRV_MAX_BYTES = 1 << 27,
    SL_SPIRV_MAX_KERNELS = 1 << 14,
    SL_SPIRV_MAX_IDS = 1 << 22,
    SL_SPIRV_MAX_INSTRUCTIONS = 1 << 22,
    SL_SPIRV_MAX_NESTING = 255,         /* Of types, and of declarations that name later ones. */
    SL_SPIRV_MAX_MEMBERS = 1 << 16,     /* In a type and all types within it. An array's element counts once. */
    SL_SPIRV_MAX_SCALARS = 1 << 12,     /* In a value that is not a constant. */
    SL_SPIRV_MAX_ALL_SCALARS = 1 << 23, /* In all such arrays and structs. */
    SL_SPIRV_MAX_PARAMETERS = 1024,     /* Of a function. */
    SL_SPIRV_MAX_ALIGNMENT = 1 << 12,
    SL_SPIRV_MAX_DATA = 1 << 28, /* Bytes in all initializers and constant variables. */
    SL_SPIRV_MAX_DOMINANCE_STEPS = 1 << 28,
    SL_SPIRV_MAX_PHI_EDGES = 1 << 24 /* In the module. */
};
#define SL_SPIRV_MAX_TYPE_BYTES (UINT64_C(1) << 32)

enum { SL_SPIRV_LLVM_BACK_END = 43 }; /* As a module's generator. */

#define sl_refuse(...) sl_fail(SL_BUILD_FAILED, __VA_ARGS__)

/* Types that can be stored come first. */
typedef enum {
    SL_TYPE_BOOL,
    SL_TYPE_INT,
    SL_TYPE_FLOAT,
    SL_TYPE_POINTER,
    SL_TYPE_EVENT,
    SL_TYPE_IMAGE,
    SL_TYPE_SAMPLER,
    SL_TYPE_SAMPLED_IMAGE,
    SL_TYPE_VECTOR,
    SL_TYPE_ARRAY,
    SL_TYPE_STRUCT,
    SL_TYPE_VOID,
    SL_TYPE_OPAQUE,
    SL_TYPE_FUNCTION
} sl_type_kind;

/* Two types are the same to the reader if their LLVM types are: producers are loose about ids and pointees. */
typedef struct sl_type {
    sl_type_kind kind;
    LLVMTypeRef llvm;   /* Of a value. */
    LLVMTypeRef stored; /* In memory, and in an array or a struct. It differs for booleans, which are bytes there. */
    uint64_t count;     /* Of components, elements, members or parameters. */
    const struct sl_type *element;  /* Of a vector or an array; the result of a function. */
    const struct sl_type **members; /* Of a struct; the parameters of a function. */
    SpvStorageClass storage;        /* Of a pointer. */
    uint32_t pointee;               /* An id, as it may be declared later. */
    uint64_t scalars, nodes, depth; /* What the limits count. */
} sl_type;

enum {
    SL_DECOR_BUILT_IN = 1 << 0,
    SL_DECOR_SPEC_ID = 1 << 1,
    SL_DECOR_ROUNDING = 1 << 2,
    SL_DECOR_SATURATED = 1 << 3,
    SL_DECOR_PACKED = 1 << 4,
    SL_DECOR_CONSTANT = 1 << 5,
    SL_DECOR_VOLATILE = 1 << 6,
    SL_DECOR_RESTRICT = 1 << 7,
    SL_DECOR_BY_VALUE = 1 << 8,
    SL_DECOR_NO_CONTRACTION = 1 << 9,
    SL_DECOR_NO_SIGNED_WRAP = 1 << 10,
    SL_DECOR_NO_UNSIGNED_WRAP = 1 << 11,
    SL_DECOR_INDIRECT = 1 << 12, /* A function that may be called through a pointer. */
};

typedef struct {
    uint32_t flags;
    uint32_t built_in, spec_id, rounding; /* Each counts only with its flag. */
    uint32_t alignment, fast_math;
    const char *name, *host_name, *link_name;
    sl_linkage linkage; /* Internal unless there is a link name. */
} sl_decorations;

typedef struct sl_reader sl_reader;
typedef struct sl_function sl_function;
typedef struct sl_block sl_block;

typedef enum { SL_INST_NEW, SL_INST_BUSY, SL_INST_DONE } sl_inst_state;

/* An instruction, and all that is known of the id that it defines. */
typedef struct sl_inst {
    const uint32_t *words; /* The operands, which follow the result type and the result id. */
    uint32_t count;
    SpvOp opcode;
    uint32_t offset, id, type_id;
    sl_inst_state state;
    bool is_value;
    bool is_volatile, is_packed; /* Of a pointer: all accesses are volatile; it may lack its natural alignment. */
    const sl_decorations *decorations;
    const sl_type *type; /* Of a value, or the type that it declares. */
    LLVMValueRef value;
    /* For a pointer into a built-in variable: the variable. Then `value` is the offset in bytes, as an i64. */
    const struct sl_inst *built_in;
    sl_function *function; /* That it is part of, from OpFunction to OpFunctionEnd. */
    sl_block *block;       /* That it is part of, from OpLabel to the terminator. */
} sl_inst;

struct sl_function {
    sl_reader *reader;
    sl_inst *first, *last; /* OpFunction and OpFunctionEnd. */
    sl_inst *body;         /* The first OpLabel, or NULL for an import. */
    sl_inst **parameters;
    const sl_type *type;
    LLVMValueRef llvm;
    sl_arg_source *args; /* Of a kernel. */
    bool queued, contraction_off, address_taken;
    uint32_t required_group_size[3], hinted_group_size[3], required_sub_group_size;
};

typedef struct sl_rule sl_rule;

/* What a link name stands for: the strongest claim on it, or the first of several. */
typedef struct {
    sl_reader *reader;
    sl_inst *inst;
    /* Of an import that nothing defines. */
    bool is_called;
    LLVMValueRef placeholder; /* A declared variable that stands for its address. */
} sl_definition;

/* What the readers of all modules of a program share. */
typedef struct {
    sl_job *job;
    SL_LIST(sl_reader *) readers;
    sl_reader *current; /* To blame for a refusal. */
    sl_map *scopes;     /* For each unit, from link names to their sl_definition. */
    SL_LIST(sl_function *) queue;
    sl_copier objects; /* Of OpenCL C. Zero unless some are linked with the modules. */
    sl_interface interface;
    sl_indirect_calls indirect;
    struct sl_spirv_debug *debug; /* Null unless debug information is wanted. */
} sl_linker;

struct sl_reader {
    sl_job *job;
    LLVMBuilderRef builder;
    sl_linker *linker;
    const sl_source *source;
    uint32_t number, unit; /* Its place among the modules of its unit, and the unit's. */
    uint64_t checksum;
    sl_inst *insts, *end;
    sl_inst **ids;
    uint32_t bound, generator;
    const sl_rule **rules;  /* By opcode. */
    const sl_inst *current; /* To blame for a refusal. */
    sl_function *function;  /* Being translated, or NULL among the declarations. */
    sl_block *block;
    SL_LIST(sl_function *) functions;
    uint32_t kernel_count;
    uint32_t nesting;
    uint64_t data_bytes, phi_edges, scalars, dominance_steps; /* What the limits count. */
};

/* An instruction whose operands have passed its rule's signature. */
typedef struct {
    sl_inst *inst;
    SpvOp opcode; /* With `words` and `count`, it differs from the instruction's for OpSpecConstantOp. */
    const uint32_t *words;
    uint32_t count;
    int variant;         /* The rule's. */
    const sl_type *type; /* Of the result. */
    sl_inst **defs;      /* For each operand word that the signature takes as a value: its definition, */
    LLVMValueRef *args;  /* and the value itself. */
    LLVMValueRef result; /* For the handler to set. Its type is checked afterwards. */
} sl_step;

/* Where an instruction may stand. */
enum { SL_IN_MODULE = 1, SL_IN_FUNCTION = 2, SL_IN_SPEC_CONSTANT = 4, SL_PURE = SL_IN_FUNCTION | SL_IN_SPEC_CONSTANT };

/* A signature has a letter for the result, a colon, and a letter for each operand:
 *   I F B   an integer, a float, a boolean
 *   i f b   the same or a vector of them; beside a result of this kind, with as many components as that
 *   n       as i or b            c   as n, or a pointer           x   as i or f
 *   p       a pointer            v   a vector                     a   any type that can be stored
 *   =       the result's type    1   the first operand's type     #   a word that the handler looks at itself
 *   -       no result type       o   a result of any type, or void
 * and at the end:
 *   *       any number of values   .   any number of words */
struct sl_rule {
    SpvOp opcode;
    unsigned places;
    const char *signature;
    sl_status (*handler)(sl_reader *reader, sl_step *step); /* NULL if there is nothing more to do. */
    int variant;
};

/* Each table ends with a rule that has no signature. */
extern const sl_rule sl_preamble_rules[], sl_type_rules[], sl_constant_rules[], sl_memory_rules[],
    sl_arithmetic_rules[], sl_conversion_rules[], sl_composite_rules[], sl_sync_rules[], sl_group_rules[],
    sl_call_rules[], sl_flow_rules[], sl_image_rules[];

/* binary.c */
sl_status sl_spirv_split(sl_reader *reader);
sl_status sl_spirv_find(sl_reader *reader, uint32_t id, sl_inst **out);
/* The string that starts at an operand word. `next`, unless NULL, gets the index of the word after it. */
sl_status sl_spirv_string(const sl_inst *inst, uint32_t index, const char **out, uint32_t *next);
sl_status sl_spirv_need_words(uint32_t count, uint32_t needed);
/* "Name" for a number that the SPIR-V headers know, or else the number. */
const char *sl_spirv_spell(sl_reader *reader, const char *name, uint32_t number);

/* step.c */
void sl_spirv_load_rules(sl_reader *reader);
/* Translates an instruction, unless that is done. */
sl_status sl_spirv_run(sl_reader *reader, sl_inst *inst);
sl_status sl_spirv_apply(sl_reader *reader, sl_step *step, unsigned place);
sl_status sl_spirv_type(sl_reader *reader, uint32_t id, const sl_type **out);
sl_status sl_spirv_value(sl_reader *reader, uint32_t id, sl_inst **out);
/* An integer that is known when the module is read. */
sl_status sl_spirv_number(sl_reader *reader, uint32_t id, uint64_t *out);

/* preamble.c: whether an instruction carries no meaning, so that it may stand anywhere and hold anything. */
bool sl_spirv_is_remark(const sl_reader *reader, const sl_inst *inst);

/* decorations.c */
sl_status sl_spirv_decorate(sl_reader *reader);
/* The name from OpName, or else from the linkage, or else "". */
const char *sl_spirv_name(const sl_inst *inst);
/* For the function or the variable that an instruction makes. */
const char *sl_spirv_symbol(sl_reader *reader, const sl_inst *inst);
sl_status sl_spirv_check_alignment(uint64_t alignment);

static inline bool sl_has_decoration(const sl_inst *inst, uint32_t flag) {
    return inst->decorations->flags & flag;
}

/* types.c */
sl_type *sl_spirv_declare_type(sl_reader *reader, sl_step *step, sl_type_kind kind, LLVMTypeRef llvm);
sl_status sl_spirv_pointee(sl_reader *reader, const sl_type *pointer, const sl_type **out);
/* The same, for an instruction that needs the pointee's size. */
sl_status sl_spirv_sized_pointee(sl_reader *reader, const sl_type *pointer, const sl_type **out);
sl_status sl_spirv_member(const sl_type *composite, uint64_t index, const sl_type **out);
sl_status sl_spirv_check_value_type(const sl_type *type);
LLVMValueRef sl_spirv_to_stored(sl_reader *reader, const sl_type *type, LLVMValueRef value);
LLVMValueRef sl_spirv_from_stored(sl_reader *reader, const sl_type *type, LLVMValueRef value);

static inline bool sl_is_storable(const sl_type *type) {
    return type->kind < SL_TYPE_VOID;
}

static inline const sl_type *sl_component_type(const sl_type *type) {
    return type->kind == SL_TYPE_VECTOR ? type->element : type;
}

/* constants.c: whether a constant is free of expressions, except for an address outside any vector. */
bool sl_spirv_is_plain(sl_reader *reader, LLVMValueRef constant);

/* memory.c */
sl_status sl_spirv_initialize(sl_reader *reader, sl_inst *variable);

/* built_ins.c: handles an instruction whose first operand points into a built-in variable. */
sl_status sl_spirv_use_built_in(sl_reader *reader, sl_step *step);

/* functions.c */
sl_status sl_spirv_declare_function(sl_reader *reader, sl_function *function);
sl_status sl_spirv_translate_functions(sl_linker *linker);

/* link.c */
sl_status sl_spirv_claim_names(sl_reader *reader);
/* Runs when all names are claimed. */
sl_status sl_spirv_bind_units(sl_linker *linker);
/* Null for an instruction that stands for itself, whatever other modules there are. */
sl_definition *sl_spirv_definition(const sl_reader *reader, const sl_inst *inst);
/* Whether another function or variable takes this one's place. */
bool sl_spirv_is_replaced(const sl_reader *reader, const sl_inst *inst);
LLVMValueRef sl_spirv_placeholder(sl_definition *definition);
/* The value of a pointer to a function that has a body. It is the same in every program that holds the module. */
uint64_t sl_spirv_function_number(const sl_function *function);
/* Adds a module's symbols to the interface, and its functions to the targets of indirect calls. */
void sl_spirv_list_symbols(sl_reader *reader);

/* What the objects of OpenCL C define under an import's name, or null. */
sl_status sl_spirv_find_in_objects(sl_linker *linker, const sl_inst *import, LLVMValueRef *out);
/* Gives the objects what they import from the modules, and copies them. */
sl_status sl_spirv_link_objects(sl_linker *linker);

/* flow.c */
sl_status sl_spirv_translate_body(sl_reader *reader, sl_function *function);

/* images.c: fills in what is particular to a kernel's parameter if it is an image or a sampler. */
sl_status sl_spirv_describe_image(sl_reader *reader, const sl_inst *parameter, sl_arg_source *out);

/* entry_points.c */
sl_status sl_spirv_read_entry_points(sl_reader *reader);
