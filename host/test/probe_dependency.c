/* A library that a probe links, and that the loader will not find. */
int probe_dependency(void) {
    return 0;
}
