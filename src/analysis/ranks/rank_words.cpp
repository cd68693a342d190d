#include "analysis/ranks/rank_words.h"

#include <fmt/core.h>

#include "analysis/explain/words.h"
#include "analysis/ranks/names.h"

namespace wg::analysis::explain {
namespace {

using Exposed = CommunicationTotals::Exposed;

// "rank 3", if one rank caused most of the waiting.
std::string ForWhom(const Findings& findings) {
  const std::map<int64_t, double>& caused = findings.communication.caused_ns;
  double all_ns = 0;
  for (const auto& [process, time_ns] : caused) all_ns += time_ns;
  for (const auto& [process, time_ns] : caused) {
    if (time_ns > 0.75 * all_ns) return RankNames(findings.selection.trace()).Of(process);
  }
  return "other ranks";
}

}  // namespace

double ExposedShare(const Findings& findings, int64_t time_ns) {
  return time_ns > 0
             ? std::min(Ratio(time_ns, std::max<int64_t>(findings.observed_steady_ns(), 1)), 1.0)
             : 0;
}

bool IsMostlyBubbles(const Findings& findings) {
  return findings.communication.MeanBubbleNs() > findings.communication.MeanExposedNs() / 2;
}

std::string CommunicationInWords(const Findings& findings) {
  const CommunicationTotals& totals = findings.communication;
  const auto percent = [&](int64_t time_ns) { return Percent(ExposedShare(findings, time_ns)); };
  const std::string all =
      fmt::format("{} only communicated for {} of the time",
                  totals.ranks.size() > 1 ? "a rank" : "it", percent(totals.MeanExposedNs()));
  if (IsMostlyBubbles(findings))
    return fmt::format("{}, {} waiting for other stages", all, percent(totals.MeanBubbleNs()));
  if (2 * totals.Mean(&Exposed::unmatched_ns) > totals.MeanExposedNs())
    return all + ", which may include waiting for other ranks";
  return fmt::format("{}: {} transferring, and {} waiting for {}", all,
                     percent(totals.Mean(&Exposed::transfer_ns)),
                     percent(totals.Mean(&Exposed::wait_ns)), ForWhom(findings));
}

std::string RanksInWords(const Findings& findings, std::string_view bound) {
  const CommunicationTotals& totals = findings.communication;
  if (totals.ranks.empty()) return "";
  std::string text;
  if (bound != "communication" && ExposedShare(findings, totals.MeanExposedNs()) >= 0.02)
    text = fmt::format(" {}.", Capitalised(CommunicationInWords(findings)));
  if (totals.shares_device)
    text += " The ranks share a GPU and take turns on it, so bandwidths say nothing of a network.";
  if (!totals.missing_ranks.empty())
    text += " " + Capitalised(MissingRanksInWords(totals.missing_ranks));
  return text;
}

}  // namespace wg::analysis::explain
