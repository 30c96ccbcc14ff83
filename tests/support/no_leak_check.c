/* For programs that leave their memory to the end of their process, or that leak on purpose. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) { // NOLINT(misc-use-internal-linkage)
    return 1;
}
