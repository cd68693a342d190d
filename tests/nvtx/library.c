// A library with NVTX state of its own, which it initialises apart from the program's.
#include <nvtx3/nvToolsExt.h>

int PushInLibrary(void) {
  nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = "from the library";
  return nvtxDomainRangePushEx(nvtxDomainCreateA("shared"), &event);
}
