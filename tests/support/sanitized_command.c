/* The command leaves its memory to the end of its process. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) { // NOLINT(misc-use-internal-linkage)
    return 1;
}
