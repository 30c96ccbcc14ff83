/* LLVM's static objects are never destroyed. The process may exit while a kernel is compiled in the background, and
 * the application's own exit handlers may still build programs. This definition is hidden, so only this library's
 * constructors reach it. */
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,misc-use-internal-linkage)
int __cxa_atexit(void (*destructor)(void *), void *object, void *library) {
    (void)destructor;
    (void)object;
    (void)library;
    return 0;
}
