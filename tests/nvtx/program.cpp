// Annotates itself in the way that its argument names, and prints the levels that NVTX returns.
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warpglass/warpglass.h>

#include <sys/syscall.h>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

extern "C" int PushInLibrary();

namespace {

void Print(int level) { std::printf("%d ", level); }

struct Event : nvtxEventAttributes_t {
  Event(nvtxMessageType_t type, nvtxMessageValue_t value)
      : nvtxEventAttributes_t{.version = NVTX_VERSION,
                              .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                              .messageType = type,
                              .message = value} {}
  Event(const char* text) : Event(NVTX_MESSAGE_TYPE_ASCII, {.ascii = text}) {}
  Event(const wchar_t* text) : Event(NVTX_MESSAGE_TYPE_UNICODE, {.unicode = text}) {}
  Event(nvtxStringHandle_t text) : Event(NVTX_MESSAGE_TYPE_REGISTERED, {.registered = text}) {}
  operator const nvtxEventAttributes_t*() const { return this; }
};

void Forms() {
  nvtxRangePushA("push A");
  nvtxRangePushW(L"push W \u00e9\u20ac\U0001F600");
  nvtxRangePushEx(Event("push Ex"));
  nvtxRangePushEx(Event(L"push Ex W"));
  nvtxRangePushEx(Event(nvtxDomainRegisterStringA(nullptr, std::string("registered A").c_str())));
  nvtxRangePushEx(Event(nvtxDomainRegisterStringW(nullptr, L"registered W")));
  for (int i = 0; i < 6; ++i) nvtxRangePop();
  nvtxRangeEnd(nvtxRangeStartA("start A"));
  nvtxRangeEnd(nvtxRangeStartW(L"start W"));
  nvtxRangeEnd(nvtxRangeStartEx(Event("start Ex")));
  nvtxMarkA("mark A");
  nvtxMarkW(L"mark W \xd800");
  nvtxMarkEx(Event("mark Ex"));
}

void Domains() {
  nvtxDomainHandle_t first = nvtxDomainCreateA("first");
  nvtxDomainHandle_t second = nvtxDomainCreateW(L"second");
  Print(nvtxRangePushA("outer"));
  Print(nvtxDomainRangePushEx(first, Event("a")));
  Print(nvtxDomainRangePushEx(second, Event("b")));
  Print(nvtxRangePushA("inner"));
  Print(nvtxDomainRangePop(first));
  nvtxDomainMarkEx(second, Event("between"));
  Print(nvtxDomainRangePop(second));
  Print(nvtxDomainRangePop(second));
  Print(nvtxRangePop());
  Print(nvtxRangePop());
  nvtxDomainRangeEnd(first, nvtxDomainRangeStartEx(first, Event("c")));
  nvtxDomainDestroy(first);
}

void Libraries() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("shared");
  Print(nvtxDomainRangePushEx(domain, Event("from the program")));
  Print(PushInLibrary());
  Print(nvtxDomainRangePop(domain));
  Print(nvtxDomainRangePop(domain));
}

void Threads() {
  nvtxNameOsThreadW(syscall(SYS_gettid), L"the main thread");
  const nvtxRangeId_t handed_over = nvtxRangeStartA("handed over");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      nvtxNameOsThreadA(syscall(SYS_gettid), "a worker");
      std::string name;  // The same address holds another name each time.
      for (int i = 0; i < 20'000; ++i) {
        name = i % 2 == 0 ? "even" : "odd";
        nvtxRangePushA(name.c_str());
        nvtxRangePop();
      }
    });
  }
  std::jthread([&] {
    nvtxResourceAttributes_t thread{};
    thread.size = NVTX_RESOURCE_ATTRIB_STRUCT_SIZE;
    thread.identifierType = NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE;
    thread.identifier.ullValue = syscall(SYS_gettid);
    thread.messageType = NVTX_MESSAGE_TYPE_ASCII;
    thread.message.ascii = "a resource";
    nvtxDomainResourceDestroy(nvtxDomainResourceCreate(nullptr, &thread));
    nvtxRangeEnd(handed_over);
  }).join();
}

void Mistakes() {
  Print(nvtxRangePop());
  nvtxRangeEnd(0);
  nvtxRangeEnd(12345);
  Event cut("not to be read");
  cut.size = 8;
  Print(nvtxRangePushA(nullptr));
  Print(nvtxRangePushW(nullptr));
  Print(nvtxRangePushEx(nullptr));
  Print(nvtxRangePushEx(cut));
  Print(nvtxRangePushEx(Event(nvtxStringHandle_t{})));
  for (int i = 0; i < 5; ++i) nvtxRangePop();
  nvtxRangePushA("never popped");
}

void Fork() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("inherited");
  nvtxStringHandle_t name = nvtxDomainRegisterStringA(domain, "in the child");
  nvtxDomainRangePushEx(domain, Event("in the parent"));
  if (fork() == 0) {
    Print(nvtxDomainRangePushEx(domain, Event(name)));
    Print(nvtxDomainRangePop(domain));
    Print(nvtxDomainRangePop(domain));
    return;
  }
  wait(nullptr);
  nvtxDomainRangePop(domain);
}

// Steps 0 to 5, as pushed, started and SDK ranges in turn, with marks inside and between.
void Steps() {
  WARPGLASS_SCOPE("whole run");
  for (int step = 0; step < 6; ++step) {
    const auto body = [&] {
      nvtxRangePushA("step");  // Of the same name: its end must not end the window.
      nvtxRangePop();
      nvtxMarkA(("in " + std::to_string(step)).c_str());
    };
    if (step % 3 == 0) {
      nvtxRangePushA("step");
      body();
      nvtxRangePop();
    } else if (step % 3 == 1) {
      const nvtxRangeId_t id = nvtxRangeStartA("step");
      body();
      std::jthread([&] { nvtxRangeEnd(id); }).join();
    } else {
      WARPGLASS_SCOPE("step");
      body();
    }
    nvtxRangePushA("pause");
    nvtxMarkA("between");
    nvtxRangePop();
  }
}

void StartBeforeUse() {
  Print(warpglass::Start({.output = "started.wg"}).status);
  nvtxMarkA("after the start");
  Print(warpglass::Stop().status);
}

void StartAfterUse() {
  nvtxMarkA("before the start");
  std::printf("%d ", warpglass::Start({.output = "started.wg"}).status);
  std::printf("%d ", warpglass::Stop().status);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenes = {{"forms", Forms},
                                                    {"domains", Domains},
                                                    {"libraries", Libraries},
                                                    {"threads", Threads},
                                                    {"mistakes", Mistakes},
                                                    {"fork", Fork},
                                                    {"steps", Steps},
                                                    {"start-before-use", StartBeforeUse},
                                                    {"start-after-use", StartAfterUse}};
  if (argc != 2 || !scenes.contains(argv[1])) return 2;
  scenes.at(argv[1])();
  return 0;
}
