#include "compiler/job.h"

#include "compiler/ir/build.h"

#include <fenv.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

/* LLVM and our own passes recurse along chains of instructions. Only the pages that are touched cost memory. */
#define STACK_BYTES ((size_t)256 << 20)

typedef struct {
    sl_status (*work)(sl_job *job, void *data);
    void *data;
    sl_job job;
    sl_arena scratch;
    sl_status status;
    bool inside_llvm; /* The job was abandoned with LLVM's frames on the stack. */
    jmp_buf abandon;
    char message[SL_MESSAGE_BYTES];
} sl_run;

static _Thread_local sl_run *current;

/* LLVM ends the process if its fatal error handler returns, so the only way on is to jump out. */
static void on_fatal_error(const char *reason) {
    current->status = sl_fail(SL_INTERNAL, "LLVM gave up: %s", reason);
    current->inside_llvm = true;
    longjmp(current->abandon, 1);
}

static void on_exhausted(void) {
    current->status = sl_fail(SL_NO_HOST_MEMORY, "the compiler ran out of memory");
    longjmp(current->abandon, 1);
}

static void on_diagnostic(LLVMDiagnosticInfoRef info, void *data) {
    sl_job *job = data;
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError || job->llvm_failed)
        return;
    char *text = LLVMGetDiagInfoDescription(info);
    sl_set_message("LLVM: %s", text);
    LLVMDisposeMessage(text);
    job->llvm_failed = true;
}

static void start_llvm(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    static const char *const options[] = {
        "sealevel",
        /* An unrolled loop does its odd iterations last, so that the others keep the alignment of its first access. */
        "-unroll-runtime-epilog",
        /* A longer loop that asks to be unrolled in full is held to LLVM's limit on size. */
        "-pragma-unroll-full-max-iterations=32",
        /* So is one of which only the greatest number of rounds is known. */
        "-unroll-max-upperbound=32",
    };
    LLVMParseCommandLineOptions(SL_COUNT(options), options, NULL);
    LLVMInstallFatalErrorHandler(on_fatal_error);
}

static void release(sl_run *run) {
    sl_arena_release(&run->scratch);
    if (run->inside_llvm)
        return; /* Its objects may be half changed, so they are left alone. */
    LLVMDisposeBuilder(run->job.builder);
    LLVMDisposeDIBuilder(run->job.debug_builder);
    LLVMContextDispose(run->job.context);
    if (run->job.machine)
        LLVMDisposeTargetMachine(run->job.machine);
}

static void *run_job(void *data) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sl_run *run = current = data;
    (void)fesetenv(FE_DFL_ENV);
    pthread_once(&once, start_llvm);
    run->job.arena = &run->scratch;
    run->job.context = LLVMContextCreate();
    run->job.builder = LLVMCreateBuilderInContext(run->job.context);
    LLVMContextSetDiagnosticHandler(run->job.context, on_diagnostic, &run->job);
    if (!setjmp(run->abandon))
        run->status = run->work(&run->job, run->data);
    memcpy(run->message, sl_message(), strlen(sl_message()) + 1);
    release(run);
    return NULL;
}

sl_status sl_job_run(sl_status (*work)(sl_job *job, void *data), void *data, sl_arena *results) {
    sl_run run = {.work = work, .data = data, .scratch.exhausted = on_exhausted};
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all; /* The host's signals are for the host's threads. */
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setsigmask_np(&attributes, &all);
    void (*exhausted)(void) = results->exhausted;
    results->exhausted = on_exhausted;
    int error = pthread_create(&thread, &attributes, run_job, &run);
    pthread_attr_destroy(&attributes);
    if (!error)
        pthread_join(thread, NULL);
    results->exhausted = exhausted;
    if (error)
        return sl_fail(SL_NO_HOST_MEMORY, "starting the compiler's thread: %s", strerrordesc_np(error));
    return run.status == SL_OK ? SL_OK : sl_fail(run.status, "%s", run.message);
}

/* Turns a message that LLVM allocated into a failure. */
static sl_status llvm_failure(const char *doing, char *text) {
    sl_set_message("%s: %s", doing, text);
    LLVMDisposeMessage(text);
    return SL_INTERNAL;
}

sl_status sl_job_target(sl_job *job, const char *triple, const char *cpu, const char *features,
                        LLVMCodeGenOptLevel level) {
    LLVMTargetRef target;
    char *error;
    if (LLVMGetTargetFromTriple(triple, &target, &error))
        return llvm_failure("finding the target", error);
    if (job->machine)
        LLVMDisposeTargetMachine(job->machine);
    job->machine = LLVMCreateTargetMachine(target, triple, cpu, features, level, LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(job->machine);
    LLVMSetModuleDataLayout(job->module, layout);
    LLVMDisposeTargetData(layout);
    LLVMSetTarget(job->module, triple);
    return SL_OK;
}

/* On a GPU this picks the instructions. The CPU is put into the mode, and LLVM must fold constants as it would. */
static void flush_denormals(sl_job *job) {
    const char *name = job->request->target.isa == SL_ISA_PTX ? "denormal-fp-math-f32" : "denormal-fp-math";
    SL_EACH_FUNCTION (function, job->module)
        if (!LLVMIsDeclaration(function))
            sl_add_string_attribute(function, name, "preserve-sign,preserve-sign");
}

sl_status sl_job_passes(sl_job *job, const char *pipeline) {
    if (job->request && job->request->options.flush_denormals)
        flush_denormals(job); /* Here, since several stages make new functions. */
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(job->module, pipeline, job->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error)
        return job->llvm_failed ? SL_INTERNAL : SL_OK;
    char *text = LLVMGetErrorMessage(error);
    sl_set_message("running LLVM's passes: %s", text);
    LLVMDisposeErrorMessage(text);
    return SL_INTERNAL;
}

sl_status sl_job_verify(sl_job *job) {
    char *text;
    if (LLVMVerifyModule(job->module, LLVMReturnStatusAction, &text))
        return llvm_failure("invalid LLVM IR", text);
    LLVMDisposeMessage(text);
    return SL_OK;
}

void sl_job_show(sl_job *job, const char *stage) {
    const sl_observer *observer = &job->request->observer;
    if (!observer->show)
        return;
    char *text = LLVMPrintModuleToString(job->module);
    observer->show(observer->user, stage, text);
    LLVMDisposeMessage(text);
}

static sl_status emit(sl_job *job, LLVMModuleRef module, LLVMCodeGenFileType type, sl_arena *arena, sl_span *out) {
    LLVMMemoryBufferRef buffer;
    char *error;
    if (LLVMTargetMachineEmitToMemoryBuffer(job->machine, module, type, &error, &buffer))
        return llvm_failure("generating code", error);
    /* LLVM ends every buffer of its own with a NUL. */
    out->size = LLVMGetBufferSize(buffer) + (type == LLVMAssemblyFile);
    out->data = sl_arena_copy(arena, LLVMGetBufferStart(buffer), out->size);
    LLVMDisposeMemoryBuffer(buffer);
    return job->llvm_failed ? SL_INTERNAL : SL_OK;
}

sl_status sl_job_emit(sl_job *job, LLVMCodeGenFileType type, sl_arena *arena, sl_span *out) {
    const sl_observer *observer = &job->request->observer;
    if (observer->show && type == LLVMObjectFile) {
        sl_span assembly; /* From a copy, as code generation changes the module. */
        SL_TRY(emit(job, LLVMCloneModule(job->module), LLVMAssemblyFile, job->arena, &assembly));
        observer->show(observer->user, "assembly", assembly.data);
    }
    return emit(job, job->module, type, arena, out);
}
