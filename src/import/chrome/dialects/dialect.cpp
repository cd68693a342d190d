#include "import/chrome/dialects/dialect.h"

#include <algorithm>
#include <array>

#include "import/words.h"

namespace wg::import::chrome {

std::string_view Undecided::ProcessName(const Event& span) const {
  return assembler.roster().processes[span.pid].name.view;
}

std::string_view Undecided::ThreadName(const Event& span) const {
  return assembler.roster().thread_names[{span.pid, span.tid}].view;
}

bool Undecided::AnyProcessName(const std::function<bool(std::string_view)>& fits) const {
  return std::ranges::any_of(assembler.roster().processes,
                             [&](const auto& process) { return fits(process.second.name.view); });
}

bool Undecided::AnyEarlySpan(const std::function<bool(const Event&)>& fits) const {
  store::Spool<Event>::Reader reader(spans);
  for (int left = 1000; left > 0 && reader.Peek() != nullptr; --left, reader.Pop()) {
    if (fits(*reader.Peek())) return true;
  }
  return false;
}

bool TranslateDialect(Undecided& file) {
  constexpr std::array kDialects{TranslateTensorFlow, TranslateXla, TranslateUnitrace,
                                 TranslateRocprof,    TranslateRpd, TranslateProton};
  return !file.spans.empty() &&
         std::ranges::any_of(kDialects, [&](const auto translate) { return translate(file); });
}

Kind KindOfHipOperation(std::string_view name) {
  // A kernel's name may begin likewise, but has parameters, a namespace or an underscore.
  if (name == "<barrier packet>") return Kind::kOther;
  if (name == "async-copy") return Kind::kCopy;
  if (name.find_first_of("(<:_") != std::string_view::npos) return Kind::kKernel;
  if (name == "Marker" || name == "InternalMarker" || name == "Barrier") return Kind::kOther;
  if (name == "FillBuffer" || name == "FillImage") return Kind::kMemset;
  const bool copies = name.starts_with("Copy") || name.starts_with("hcMemcpy");
  return copies && Contains(name, "To") ? Kind::kCopy : Kind::kKernel;
}

}  // namespace wg::import::chrome
