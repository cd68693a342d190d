#include "team/server.h"

#include <list>

#include "base/memory_budget.h"
#include "net/listener.h"
#include "os/memory.h"
#include "team/accounts/accounts.h"
#include "team/services.h"
#include "team/worker.h"

namespace wg::team {
namespace {

using namespace std::chrono_literals;

constexpr int kCheckers = 2;

DataFolder& Occupied(DataFolder& folder) {
  folder.Occupy();
  return folder;
}

// "https://host:8" of "https://host:8/path".
std::string_view OriginOf(std::string_view url) {
  return url.substr(0, url.find('/', url.find("//") + 2));
}

std::string_view WithoutPort(std::string_view host) {
  return host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':'));
}

bool IsAddressOrLocalhost(std::string_view host) {
  return host == "localhost" || host.starts_with('[') ||
         host.find_first_not_of("0123456789.") == std::string_view::npos;
}

// A page elsewhere can point its own name at this server. Where we know our names, we refuse
// others.
void RefuseOtherHosts(const net::Request& request, const Options& options) {
  const std::string_view host = WithoutPort(request.Header("host"));
  if (IsAddressOrLocalhost(host) || host == options.host) return;
  if (options.url.empty()) {
    if (!IsLoopback(options.host)) return;
  } else if (const std::string_view origin = OriginOf(options.url);
             host == WithoutPort(origin.substr(origin.find("//") + 2))) {
    return;
  }
  throw net::HttpError(403, "this server does not go by that name. Its --url says which it does.");
}

}  // namespace

struct Server::Impl {
  explicit Impl(const Options& options)
      : budget({.bytes = options.limits.memory_bytes != 0 ? options.limits.memory_bytes
                                                          : os::MemoryCap() / 2,
                .free_caches = [this](const void* spared) { services.library.FreeCaches(spared); },
                .trim = os::ReturnFreedMemory}),
        folder(options.data, DataFolder::IfMissing::kCreate),
        services(Occupied(folder), options),
        router(AllRoutes(services)) {}
  ~Impl() {
    if (listener) listener->Stop(10s, MemoryBudget::CancelJobs);
    MemoryBudget::CancelJobs();
    services.stopping.Ring();
    checkers.clear();  // They wake the others.
  }

  void StartWorkers() {
    const auto& tell = services.options.tell;
    Uploads& uploads = services.uploads;
    workers.emplace_back([&] { return uploads.DescribeNextLive(); }, 500ms, tell);
    Worker& indexer = workers.emplace_back(
        [&] { return uploads.IndexNext() || uploads.ReviewNext(); }, 10s, tell);
    for (int i = 0; i < kCheckers; ++i) {
      const auto check = [&] {
        const bool checked = uploads.CheckNext();
        if (checked) indexer.Wake();
        return checked;
      };
      checkers.emplace_back(check, 10s, tell);
    }
    services.wake_checkers = [this] {
      for (Worker& checker : checkers) checker.Wake();
    };
    const auto expire = [this] {
      services.library.Expire(NowMs());
      return false;
    };
    const std::chrono::milliseconds retention(services.options.limits.retention_ms);
    workers.emplace_back(expire, retention > 0ms && retention < 10min ? 1s : 60s, tell);
    if (Archive* archive = services.library.archive()) {
      workers.emplace_back([archive] { return archive->Step(); }, 500ms, tell);
    }
  }

  net::Response Handle(net::Request& request) const {
    const Options& options = services.options;
    if (request.path != "/healthz") RefuseOtherHosts(request, options);
    // A proxy may have rewritten Host, with which Origin is otherwise compared.
    if (options.url.empty() || request.Header("origin") != OriginOf(options.url)) {
      net::RefuseCrossSite(request);
    }
    return router.Dispatch(request);
  }

  // By default the other half is for what it does not count: threads' stacks, the hashing of
  // passwords, SQLite, and memory that has been freed but not yet given back.
  MemoryBudget budget;
  DataFolder folder;
  Services services;
  net::Router router;
  std::list<Worker> workers;
  std::list<Worker> checkers;
  std::optional<net::Listener> listener;
  std::string setup_link;
};

Server::Server(const Options& options) : impl_(std::make_unique<Impl>(options)) {
  Impl* impl = impl_.get();
  impl->StartWorkers();
  impl->listener.emplace(
      net::ListenerOptions{
          .host = options.host,
          .port = options.port,
          .tls_certificate = options.tls_certificate,
          .tls_key = options.tls_key,
          .max_connections = static_cast<size_t>(options.limits.connections),
          .stall_timeout = std::chrono::milliseconds(options.limits.stall_ms),
          .log = [impl](const net::Exchange& one) { impl->services.monitor.Note(one); }},
      [impl](net::Request& request) { return impl->Handle(request); });
  const std::string token = InviteFirstAdministrator(impl->folder.database());
  if (!token.empty()) {
    impl->setup_link =
        fmt::format("{}/#/join/{}", options.url.empty() ? url() : options.url, token);
  }
}

Server::~Server() = default;

std::string Server::url() const { return impl_->listener->url(); }
const std::string& Server::setup_link() const { return impl_->setup_link; }
const net::Router& Server::router() const { return impl_->router; }

}  // namespace wg::team
