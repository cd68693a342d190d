// The Chrome trace of Triton's Proton. Each kernel lists the scopes in which it was launched, but
// not when. So a scope becomes a range from the start of its first kernel to the end of its last.
#include <string>
#include <tuple>
#include <vector>

#include "import/chrome/dialects/dialect.h"
#include "import/json/values.h"

namespace wg::import::chrome {
namespace {

struct ByStreamAndStart {
  auto operator()(const Event& kernel) const { return std::tuple(kernel.tid, kernel.start_ns); }
};

// The scopes that are open around one stream's kernels.
class ProtonScopes {
 public:
  explicit ProtonScopes(Assembler& assembler) : assembler_(assembler) {}

  // Returns the kernel's origin.
  int64_t Enter(const Event& kernel) {
    if (kernel.tid != stream_) CloseFrom(0);
    stream_ = kernel.tid;
    const std::vector<std::string_view> names = ScopesOf(kernel);
    size_t kept = 0;
    while (kept < std::min(names.size(), open_.size()) && names[kept] == open_[kept].name) ++kept;
    // Kernels of one stream may overlap a little, and a scope must not reach into the next.
    end_ns_ = std::min(end_ns_, kernel.start_ns);
    const bool changes = kept < open_.size() || kept < names.size();
    CloseFrom(kept);
    for (; kept < names.size(); ++kept) open_.push_back({names[kept], kernel.start_ns});
    end_ns_ = std::max(kernel.end_ns, kernel.start_ns + 1);
    if (changes) origin_ = assembler_.AddScope(stream_, kernel.start_ns);
    return open_.empty() ? store::kNull : origin_;
  }

  void CloseFrom(size_t depth) {
    for (size_t i = depth; i < open_.size(); ++i) {
      assembler_.Add(store::RangeRow{.name = open_[i].name,
                                     .start_ns = open_[i].start_ns,
                                     .end_ns = end_ns_,
                                     .process = kProcess,
                                     .thread = stream_,
                                     .kind = "range"});
    }
    open_.resize(depth);
  }

 private:
  static constexpr int64_t kProcess = -1;  // The file does not tell its id.

  struct Scope {
    std::string_view name;
    int64_t start_ns;
  };

  // The stack begins with "ROOT", and ends with the kernel itself.
  std::vector<std::string_view> ScopesOf(const Event& kernel) {
    std::vector<std::string_view> names;
    std::string storage;
    json::Scanner scanner(kernel.tag);
    scanner.Elements([&] {
      const std::string_view name = json::TextOf(scanner.Value(), storage);
      if (!names.empty() || name != "ROOT") names.push_back(assembler_.Keep(name));
    });
    if (!names.empty()) names.pop_back();
    return names;
  }

  Assembler& assembler_;
  std::vector<Scope> open_;
  int64_t stream_ = store::kNull;
  int64_t end_ns_ = 0;  // Of the last kernel.
  int64_t origin_ = store::kNull;
};

}  // namespace

bool TranslateProton(Undecided& file) {
  const auto is_own = [](const Event& span) { return span.tag_kind == Tag::kProtonStack; };
  if (!file.AnyEarlySpan(is_own)) return false;
  file.assembler.roster().run.source = "Proton";
  store::Spool<Event, ByStreamAndStart> kernels;
  file.spans.ForEach([&](const Event& span) {
    if (span.kind == Kind::kKernel) kernels.Add(span);
  });
  file.spans.ForEach([&](const Event& span) {
    if (span.kind == Kind::kKernel) return;
    if (kernels.empty() || !is_own(span)) return file.translator.Add(span);
    file.assembler.notes().LeftOut("Proton's scopes on the host, which its kernels name too");
  });
  ProtonScopes scopes(file.assembler);
  kernels.ForEach([&](Event kernel) {
    kernel.args[kDevice] = 0;
    const bool is_timed =
        PossibleTimes().Allow(kernel.start_ns) && kernel.end_ns >= kernel.start_ns;
    file.translator.Add(kernel, is_timed ? scopes.Enter(kernel) : store::kNull);
  });
  scopes.CloseFrom(0);
  return true;
}

}  // namespace wg::import::chrome
