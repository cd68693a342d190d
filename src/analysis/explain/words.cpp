#include "analysis/explain/words.h"

#include <fmt/core.h>

#include "base/abridged.h"

namespace wg::analysis::explain {

std::string BriefName(std::string_view name) {
  constexpr size_t kMostBytes = 60;
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string plain;
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name.substr(i).starts_with(kAnonymous)) {
      i += kAnonymous.size() - 1;
    } else if (name[i] == '<' || name[i] == '>') {
      depth += name[i] == '<' ? 1 : -1;
    } else if (depth == 0 && name[i] == '(') {
      break;
    } else if (depth == 0) {
      plain += name[i];
    }
  }
  if (const size_t scope = plain.rfind("::"); scope != plain.npos) plain.erase(0, scope + 2);
  if (plain.starts_with("void ")) plain.erase(0, 5);
  while (plain.ends_with(' ')) plain.pop_back();
  if (plain.empty()) plain = name;
  return Abridged(plain, kMostBytes);
}

std::string Percent(double share) {
  if (share > 0 && share < 0.001) return "under 0.1%";
  if (share > 0.999 && share < 1) return "over 99.9%";
  const bool fine = (share > 0 && share < 0.0995) || (share >= 0.99 && share < 1);
  return fmt::format("{:.{}f}%", 100 * share, fine ? 1 : 0);
}

std::string_view InWords(Cause cause) {
  switch (cause) {
    case Cause::kModuleLoad: return "loading the driver and code";
    case Cause::kSync: return "syncs";
    case Cause::kCopy: return "blocking copies";
    case Cause::kAllocation: return "allocation";
    case Cause::kLaunch: return "launch overhead";
    case Cause::kHost: return "host work";
    case Cause::kDependency: return "waiting for another stream or rank";
    case Cause::kHostFunction: return "host functions";
    case Cause::kValueWait: return "waits for values";
    case Cause::kUnobserved: return "unobserved time";
    case Cause::kProfiler: return "the profiler";
    default: return "an unknown cause";
  }
}

}  // namespace wg::analysis::explain
