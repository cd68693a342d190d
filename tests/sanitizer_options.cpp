// The sanitizer runtimes of GCC up to 13 and Clang up to 16 take a loaded library's thread-local
// block for one with a glibc 2.19 header whenever it lies 16 bytes into a page, and the leak check
// then crashes on the bounds it read there (google/sanitizers#1322). Leaks are still found without
// that guess: what the dynamic loader allocates counts as reachable.

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the runtime's name.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "intercept_tls_get_addr=0";
}
