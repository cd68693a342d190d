// What the shim's dlsym shares with graph_makers.c.
#pragma once

// Not strncmp: a sanitizer calls dlsym before its own wrappers of libc can run.
static inline int StartsWith(const char* text, const char* prefix) {
  while (*prefix != '\0' && *text == *prefix) ++text, ++prefix;
  return *prefix == '\0';
}

// Whether that function of the driver is to be wrapped.
int MayMakeGraphs(const char* name);
// What the program is to get in place of `found`.
void* WrapGraphMaker(const char* name, void* found);
