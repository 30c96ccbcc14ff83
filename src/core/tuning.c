#include "core/tuning.h"

#include "base/log.h"
#include "base/settings.h"
#include "core/background.h"
#include "core/context.h"
#include "core/module.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CONTESTS = 6, /* For one variant. */
    MOST_CHANGES = 3,  /* A field that has changed more often is left free for good. */
    MOST_SAMPLES = 7,
    /* A guess at the time to compile, from the size of the plain code. The kernel must have run that long to earn its
     * first rival, and several times that for each later one, as those are less and less likely to win. */
    COMPILE_NS = 8000000,
    COMPILE_NS_PER_BYTE = 2000,
    IDLE_HOST_DISCOUNT = 8,    /* Compiling takes nothing from a kernel on a GPU. */
    LONG_LAUNCH_NS = 30000000, /* One such launch shows that a kernel is hot, and a clear lead. */
    LONG_TRIAL_NS = 200000000, /* Launches this long are not repeated for a finer measurement. */
};

/* Of the best time so far. Facts seldom hurt, so the first rival has only to keep up. */
static const double first_bar = 1.03, later_bar = 0.96, clear_lead = 1.4;

typedef struct {
    double each[MOST_SAMPLES]; /* Nanoseconds for a group, in rising order. */
    uint32_t count;
} sl_samples;

/* The search for the best code under one set of facts. */
typedef struct sl_contest {
    sl_chore chore;
    struct sl_contest *older;
    sl_tuner *tuner;
    sl_facts facts;
    bool merges;
    const sl_binary *_Atomic best, *_Atomic rival;
    _Atomic bool over;
    _Atomic uint32_t turns;
    /* Under the tuner's lock. */
    const sl_binary *first; /* The first rival. */
    bool numbers_hurt;      /* It was clearly slower, as when a loop was better left rolled. */
    uint32_t rivals;        /* That were asked for. */
    bool compiling;
    uint64_t earned_ns;
    sl_samples samples[2]; /* Of the best and of the rival. */
} sl_contest;

struct sl_tuner {
    sl_module *module;
    const sl_binary *plain;
    sl_arena *arena;
    sl_contest *_Atomic newest;
    _Atomic uint32_t contests;
    pthread_mutex_t lock; /* Only ever tried by launches: they would rather lose a sample than wait. */
    /* Of the launches that no contest takes. */
    uint64_t last[SL_MAX_FIELDS], earned_ns;
    uint8_t changes[SL_MAX_FIELDS];
    uint32_t stable_launches;
};

void sl_tuner_attach(sl_arena *arena, sl_module *module, sl_binary *plain) {
    bool wanted = sl_settings()->tune != SL_TUNE_OFF && !module->build->options.unoptimized;
    plain->tuner = wanted ? SL_NEW(arena, sl_tuner, 1) : NULL;
    if (!plain->tuner)
        return;
    *plain->tuner = (sl_tuner){.module = module, .plain = plain, .arena = arena, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (sl_settings()->tune == SL_TUNE_EAGER)
        plain->code.bounded = false; /* Or else its brief launches would pass the tuner by. */
}

/* Facts */

static uint64_t read_field(const sl_launch *launch, sl_launch_field field) {
    uint64_t value = 0;
    memcpy(&value, (const char *)launch->block + field.offset, field.bytes);
    return value;
}

/* Tests reach the code for huge buffers with small ones. */
static bool is_huge(const sl_memory *memory) {
    return memory->size >= memory->device->caps.cache_bytes || sl_settings()->tune == SL_TUNE_EAGER;
}

void sl_describe_objects(sl_context *context, sl_launch *launch) {
    const sl_fields *fields = &launch->binary->code.fields;
    const sl_allocation *found[SL_MAX_POINTER_FIELDS];
    for (uint32_t i = 0; i < fields->pointer_count; i++) {
        uint64_t address = read_field(launch, fields->items[i]);
        found[i] = sl_context_find(context, (const void *)address);
        if (!found[i])
            continue;
        const sl_memory *memory = &found[i]->memory;
        uint32_t first = 0;
        while (found[first] != found[i])
            first++;
        /* Memory that is shared or borrowed may have another address too. */
        bool is_apart = found[i]->origin == SL_ORIGIN_OWN && found[i]->free == memory->device->ops->free;
        launch->objects[i] = (is_apart ? first + 1 : 0) | (memory->size <= SL_COMPACT_BYTES ? SL_OBJECT_COMPACT : 0) |
                             (is_apart && is_huge(memory) ? SL_OBJECT_HUGE : 0);
        if (launch->binary->code.threads[0])
            launch->objects[i] |= address % SL_ALIGNED_BYTES ? 0 : SL_OBJECT_ALIGNED;
        else if (is_apart && address == (uintptr_t)memory->address && memory->size <= SL_MOST_KNOWN_BYTES)
            launch->objects[i] |= (uint32_t)memory->size << SL_OBJECT_SIZE_SHIFT;
    }
}

static uint64_t value_of(const sl_launch *launch, uint32_t index) {
    sl_launch_field field = launch->binary->code.fields.items[index];
    return field.is_pointer ? launch->objects[index] : read_field(launch, field);
}

static uint64_t without_size(uint64_t object) {
    return object % (1 << SL_OBJECT_SIZE_SHIFT);
}

static bool holds(const sl_facts *facts, const sl_launch *launch) {
    for (uint64_t known = facts->known; known; known &= known - 1) {
        uint32_t index = (uint32_t)__builtin_ctzll(known);
        uint64_t value = value_of(launch, index), fact = facts->values[index];
        if (value != fact && !(index < facts->fields.pointer_count && without_size(value) == fact))
            return false;
    }
    return true;
}

/* Rivals */

static bool is_on_host(const sl_tuner *tuner) {
    return tuner->module->device->caps.gangs;
}

static uint64_t price_of(const sl_contest *contest) {
    static const unsigned patience[1 + SL_OTHER_GANGS] = {1, 3, 6, 12, 24};
    const sl_tuner *tuner = contest->tuner;
    uint64_t price = (COMPILE_NS + COMPILE_NS_PER_BYTE * tuner->plain->code.image.size) * patience[contest->rivals];
    return is_on_host(tuner) ? price : price / IDLE_HOST_DISCOUNT;
}

/* The shape of a later rival, which has no lanes if there are no more. */
static sl_gang_shape other_gang(const sl_contest *contest, uint32_t index) {
    const sl_binary *model = contest->numbers_hurt ? contest->tuner->plain : contest->first;
    return model && index < SL_OTHER_GANGS ? model->code.other_gangs[index] : (sl_gang_shape){0};
}

static void decide_if_over(sl_contest *contest) {
    contest->over = !other_gang(contest, contest->rivals - 1).lanes;
}

static const sl_binary *compile_rival(const sl_contest *contest) {
    const sl_tuner *tuner = contest->tuner;
    sl_binary wanted = {.kernel = tuner->plain->kernel, .variant = tuner->plain->variant};
    sl_facts facts = contest->facts;
    wanted.variant.merge[0] |= contest->merges;
    if (contest->first) {
        sl_gang_shape shape = other_gang(contest, contest->rivals - 2);
        wanted.variant.lanes = shape.lanes;
        wanted.variant.rows = shape.rows;
        wanted.variant.lane_dimension = shape.dimension;
    }
    if (contest->numbers_hurt)
        facts.known &= (UINT64_C(1) << facts.fields.pointer_count) - 1;
    const sl_binary *rival = NULL;
    if (sl_module_add_binary(tuner->module, wanted, &facts, &rival) != SL_OK)
        sl_log(SL_LOG_INFO, "kernel %s keeps its code: %s", wanted.kernel->name, sl_message());
    return rival;
}

static void prepare_rival(sl_chore *chore) {
    sl_contest *contest = (sl_contest *)chore;
    sl_tuner *tuner = contest->tuner;
    const sl_binary *rival = compile_rival(contest);
    pthread_mutex_lock(&tuner->lock);
    contest->first = contest->first ? contest->first : rival;
    contest->compiling = false;
    contest->earned_ns = 0;
    memset(contest->samples, 0, sizeof contest->samples);
    contest->turns = 0;
    contest->rival = rival;
    if (!rival)
        decide_if_over(contest);
    pthread_mutex_unlock(&tuner->lock);
    sl_module_release(tuner->module);
}

static void earn(sl_contest *contest, uint64_t busy_ns) {
    contest->earned_ns += busy_ns;
    if (contest->compiling || contest->earned_ns < price_of(contest))
        return;
    sl_module *module = contest->tuner->module;
    sl_ref(&module->refs);
    contest->rivals++;
    contest->compiling = sl_background_start(&contest->chore);
    if (!contest->compiling) { /* The launch still holds the module. */
        contest->rivals--;
        sl_unref(&module->refs);
    }
}

/* Trials */

static void add_sample(sl_samples *samples, double each) {
    if (samples->count == MOST_SAMPLES)
        return;
    uint32_t at = samples->count++;
    for (; at > 0 && samples->each[at - 1] > each; at--)
        samples->each[at] = samples->each[at - 1];
    samples->each[at] = each;
}

/* Other work on the machine only ever adds time, so this lies below the median. */
static double typical(const sl_samples *samples) {
    return samples->each[(samples->count - 1) / 3];
}

static bool is_decided(const sl_contest *contest, uint64_t busy_ns) {
    uint32_t fewest = SL_MIN(contest->samples[0].count, contest->samples[1].count);
    if (fewest == 0 || fewest == MOST_SAMPLES || contest->earned_ns >= (uint64_t)LONG_TRIAL_NS * 2)
        return fewest;
    /* Launches with other arguments may simply have less to do. */
    bool alike = (uint32_t)__builtin_popcountll(contest->facts.known) == contest->facts.fields.count;
    double ratio = typical(&contest->samples[1]) / typical(&contest->samples[0]);
    bool is_long = busy_ns >= LONG_LAUNCH_NS, keeps_up = contest->rival == contest->first && ratio < first_bar;
    return alike && (fewest >= 2 || is_long) && (ratio > clear_lead || ratio < 1 / clear_lead || (is_long && keeps_up));
}

static void judge(sl_contest *contest) {
    const sl_binary *rival = contest->rival;
    double ratio = typical(&contest->samples[1]) / typical(&contest->samples[0]);
    bool wins = ratio < (rival == contest->first ? first_bar : later_bar);
    sl_log(SL_LOG_INFO, "kernel %s with %d facts and gangs of %ux%u takes %.2f of the time, and %s",
           rival->kernel->name, __builtin_popcountll(contest->facts.known), rival->code.lanes, rival->code.rows, ratio,
           wins ? "stays" : "goes");
    if (wins)
        contest->best = rival;
    contest->numbers_hurt |= rival == contest->first && ratio > clear_lead && is_on_host(contest->tuner);
    contest->rival = NULL;
    decide_if_over(contest);
}

static void score(sl_contest *contest, const sl_launch *launch, const sl_binary *ran, uint64_t busy_ns) {
    if (!contest->rival) {
        if (!contest->over)
            earn(contest, busy_ns);
        return;
    }
    const uint64_t *groups = launch->block->group_count;
    contest->earned_ns += busy_ns;
    if (ran == contest->best || ran == contest->rival)
        add_sample(&contest->samples[ran == contest->rival],
                   (double)busy_ns / (double)(groups[0] * groups[1] * groups[2]));
    if (!is_decided(contest, busy_ns))
        return;
    judge(contest);
    if (!contest->over)
        earn(contest, 0);
}

/* Contests */

/* A size that changes is given up at once, so that the other facts of its pointer still count as stable. */
static uint64_t settle_size(sl_tuner *tuner, uint32_t index, uint64_t object) {
    uint64_t *last = &tuner->last[index];
    if (tuner->stable_launches && (object ^ *last) >> SL_OBJECT_SIZE_SHIFT) {
        *last = without_size(*last);
        return without_size(object);
    }
    return object;
}

/* Counts the changes, and gives whether the fields that may still be fixed are as they were. */
static bool observe(sl_tuner *tuner, const sl_launch *launch) {
    bool stable = true;
    for (uint32_t i = 0; i < launch->binary->code.fields.count; i++) {
        uint64_t value = value_of(launch, i);
        if (i < launch->binary->code.fields.pointer_count)
            value = settle_size(tuner, i, value);
        if (value != tuner->last[i] && tuner->stable_launches && tuner->changes[i] <= MOST_CHANGES)
            stable &= ++tuner->changes[i] > MOST_CHANGES;
        tuner->last[i] = value;
    }
    return stable;
}

/* A number of more than 32 bits is a seed or an address, which differs from run to run and would fill the cache.
 * Where denormals are flushed, a number would change results: LLVM drops a product with 1, which flushes. */
static bool is_worth_fixing(const sl_tuner *tuner, uint32_t index) {
    const sl_code *code = &tuner->plain->code;
    if (code->flush_denormals && index >= code->fields.pointer_count)
        return false;
    return tuner->changes[index] <= MOST_CHANGES && tuner->last[index] + INT32_MAX < UINT64_C(3) << 31;
}

static sl_contest *open_contest(sl_tuner *tuner, const sl_launch *launch) {
    enum { MERGE_WIDTH = 32 }; /* A hot kernel with few work-items has much for each to do. */
    sl_contest *contest = SL_NEW(tuner->arena, sl_contest, 1);
    tuner->contests++;
    if (!contest)
        return NULL;
    *contest =
        (sl_contest){.chore.run = prepare_rival,
                     .older = tuner->newest,
                     .tuner = tuner,
                     .facts.fields = tuner->plain->code.fields,
                     .merges = launch->block->group_count[0] * tuner->plain->variant.group_size[0] >= MERGE_WIDTH,
                     .best = tuner->plain};
    for (uint32_t i = 0; i < contest->facts.fields.count; i++)
        if (is_worth_fixing(tuner, i)) {
            contest->facts.known |= UINT64_C(1) << i;
            contest->facts.values[i] = tuner->last[i];
        }
    return contest;
}

static void watch(sl_tuner *tuner, const sl_launch *launch, uint64_t busy_ns) {
    if (!observe(tuner, launch))
        tuner->stable_launches = tuner->earned_ns = 0;
    tuner->stable_launches++;
    tuner->earned_ns += busy_ns;
    /* Most kernels that run once do not run again. */
    if ((tuner->stable_launches < 2 && busy_ns < LONG_LAUNCH_NS) ||
        tuner->earned_ns < price_of(&(sl_contest){.tuner = tuner}))
        return;
    sl_contest *contest = open_contest(tuner, launch);
    if (contest) {
        tuner->newest = contest;
        earn(contest, tuner->earned_ns);
    }
    tuner->earned_ns = 0;
}

static const sl_binary *compile_now(sl_tuner *tuner, const sl_launch *launch) {
    pthread_mutex_lock(&tuner->lock);
    observe(tuner, launch);
    tuner->stable_launches = 1;
    sl_contest *contest = open_contest(tuner, launch);
    const sl_binary *binary = contest ? compile_rival(contest) : NULL;
    if (binary) {
        contest->best = binary;
        contest->over = true;
        tuner->newest = contest;
    }
    pthread_mutex_unlock(&tuner->lock);
    return binary ? binary : tuner->plain;
}

sl_turn sl_tuner_pick(const sl_launch *launch) {
    sl_tuner *tuner = launch->binary->tuner;
    if (!tuner || launch->cooperative)
        return (sl_turn){.binary = launch->binary};
    for (sl_contest *contest = tuner->newest; contest; contest = contest->older) {
        if (!holds(&contest->facts, launch))
            continue;
        /* The turns follow no period, as the program's launches may. */
        const sl_binary *rival = contest->rival;
        bool is_rivals = rival && !__builtin_parity(contest->turns++);
        bool timed = !contest->over;
        return (sl_turn){is_rivals ? rival : contest->best, timed, contest};
    }
    bool has_room = tuner->contests < MOST_CONTESTS;
    if (has_room && sl_settings()->tune == SL_TUNE_EAGER)
        return (sl_turn){.binary = compile_now(tuner, launch)};
    return (sl_turn){.binary = launch->binary, .timed = has_room};
}

void sl_tuner_report(const sl_launch *launch, sl_turn turn, uint64_t busy_ns) {
    sl_tuner *tuner = launch->binary->tuner;
    if (pthread_mutex_trylock(&tuner->lock) != 0)
        return;
    if (turn.contest)
        score(turn.contest, launch, turn.binary, busy_ns);
    else if (tuner->contests < MOST_CONTESTS)
        watch(tuner, launch, busy_ns);
    pthread_mutex_unlock(&tuner->lock);
}
