/* The Warpglass SDK, for C99, C++11 and later: named ranges, marks, counters and control of
 * capture. It needs no library but libc, and does nothing unless the program is being recorded.
 *
 * Any thread may call any function. Names are copied, so they need not outlive the call. */
#ifndef WARPGLASS_WARPGLASS_H
#define WARPGLASS_WARPGLASS_H

#include "detail/loader.h"
#include "detail/probe_table.h"

/* A range from here to the end of the enclosing block. */
#define WARPGLASS_SCOPE(name)                                             \
  const warpglass_probe_table* const WARPGLASS_DETAIL_UNIQUE(__COUNTER__) \
      __attribute__((cleanup(warpglass_detail_leave), unused)) = warpglass_detail_enter(name)

/* A range that fits no block. It nests with the thread's scopes and NVTX's default domain. */
WARPGLASS_DETAIL_INLINE void warpglass_push(const char* name) { WARPGLASS_DETAIL_CALL(push(name)); }
WARPGLASS_DETAIL_INLINE void warpglass_pop(void) { WARPGLASS_DETAIL_CALL(pop()); }

/* A named instant. */
WARPGLASS_DETAIL_INLINE void warpglass_mark(const char* name) { WARPGLASS_DETAIL_CALL(mark(name)); }

/* A value that stands until the next one of that name. */
WARPGLASS_DETAIL_INLINE void warpglass_counter(const char* name, double value) {
  WARPGLASS_DETAIL_CALL(counter(name, value));
}

/* Names the calling thread in the trace. */
WARPGLASS_DETAIL_INLINE void warpglass_name_thread(const char* name) {
  WARPGLASS_DETAIL_CALL(name_thread(name));
}

/* Turn capture on and off for this process, like cudaProfilerStart and cudaProfilerStop. */
WARPGLASS_DETAIL_INLINE void warpglass_start_capture(void) {
  WARPGLASS_DETAIL_CALL(start_capture());
}
WARPGLASS_DETAIL_INLINE void warpglass_stop_capture(void) { WARPGLASS_DETAIL_CALL(stop_capture()); }

/* Any field may be null, and more may be added: in C, start from {0}. */
typedef struct warpglass_options {
  /* The trace's path. By default it gets a new name. */
  const char* output WARPGLASS_DETAIL_UNSET;
  /* More options of `warpglass trace`, ended by a null. */
  const char* const* arguments WARPGLASS_DETAIL_UNSET;
  /* The path of `warpglass`. */
  const char* executable WARPGLASS_DETAIL_UNSET;
} warpglass_options;

/* Records this process with no launcher, until warpglass_stop or its end. It may be called
 * again after that, and while CUDA is in use. OpenCL and NVTX look for a profiler only once, so the
 * first call must come before their first use. It sets environment variables, so no other thread
 * may read those meanwhile. */
WARPGLASS_DETAIL_INLINE warpglass_result warpglass_start(const warpglass_options* options) {
  return options ? warpglass_detail_start(options->executable, options->output, options->arguments)
                 : warpglass_detail_start(WARPGLASS_DETAIL_NULL, WARPGLASS_DETAIL_NULL,
                                          WARPGLASS_DETAIL_NULL);
}

/* Ends what warpglass_start began, and waits until the trace is whole. First it waits up to 30 s
 * for the GPU to finish what has been launched. */
WARPGLASS_DETAIL_INLINE warpglass_result warpglass_stop(void) { return warpglass_detail_stop(); }

#ifdef __cplusplus
namespace warpglass {

using Options = warpglass_options;
using Result = warpglass_result;

inline void Push(const char* name) { warpglass_push(name); }
inline void Pop() { warpglass_pop(); }
inline void Mark(const char* name) { warpglass_mark(name); }
inline void Counter(const char* name, double value) { warpglass_counter(name, value); }
inline void NameThread(const char* name) { warpglass_name_thread(name); }
inline void StartCapture() { warpglass_start_capture(); }
inline void StopCapture() { warpglass_stop_capture(); }
inline Result Start(const Options& options = Options()) { return warpglass_start(&options); }
inline Result Stop() { return warpglass_stop(); }

}  // namespace warpglass
#endif

#endif
