/* What the SDK and the probe library agree on. Programs keep it compiled in, and run under later
 * probes: nothing here may change, and the table may only grow at its end. */
#ifndef WARPGLASS_DETAIL_PROBE_TABLE_H
#define WARPGLASS_DETAIL_PROBE_TABLE_H

#include <stddef.h>

typedef enum warpglass_status {
  WARPGLASS_OK = 0,
  /* Another recording, such as the launcher's, has this process, and is left alone. */
  WARPGLASS_ALREADY_RECORDED = 1,
  /* OpenCL is in use already, and has not loaded the probe. */
  WARPGLASS_TOO_LATE = 2,
  WARPGLASS_FAILED = 3
} warpglass_status;

typedef struct warpglass_result {
  warpglass_status status;
  char message[1020]; /* Unless it is WARPGLASS_OK: what happened, and what to do. */
} warpglass_result;

#ifdef __cplusplus
extern "C" {
#endif

#define WARPGLASS_PROBE_TABLE_SYMBOL "warpglass_probe_table_v1"

typedef struct warpglass_probe_table {
  size_t size; /* An older probe's table is shorter: check this before using a later addition. */
  void (*push)(const char* name);
  void (*pop)(void);
  void (*mark)(const char* name);
  void (*counter)(const char* name, double value);
  void (*name_thread)(const char* name);
  void (*start_capture)(void);
  void (*stop_capture)(void);
  void (*start)(const char* executable, const char* output, const char* const* arguments,
                int nvtx_in_use, warpglass_result* result);
  void (*stop)(warpglass_result* result);
} warpglass_probe_table;

#ifdef __cplusplus
}
#endif

#endif
