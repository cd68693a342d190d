#include "store/text_pool.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "store/read_budget.h"

namespace wg::store {

size_t TextPool::Hash::operator()(std::string_view text) const {
  return XXH3_64bits(text.data(), text.size());
}

TextPool::Entry TextPool::Intern(std::string_view text, uint32_t id_if_new) {
  if (const auto found = index_.find(text); found != index_.end()) {
    return {kept_[*found].text(), kept_[*found].id, false};
  }
  auto* copy = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
  std::ranges::copy(text, copy);
  kept_.push_back({copy, static_cast<uint32_t>(text.size()), id_if_new});
  index_.insert(kept_.size() - 1);
  bytes_ += text.size() + kTextBookkeepingBytes;
  return {kept_.back().text(), id_if_new, true};
}

void TextPool::Prefetch(std::span<const std::string_view> texts) const {
  std::vector<size_t> hashes(texts.size());
  std::ranges::transform(texts, hashes.begin(), index_.hash_function());
  for (size_t i = 0; i < texts.size(); ++i) {
    [[maybe_unused]] const volatile bool known = index_.contains(texts[i], hashes[i]);
  }
}

void TextPool::Seal() {
  index_ = Index(0, Hash{&kept_}, Equal{&kept_});
  kept_ = std::vector<Kept>();
}

void TextPool::Clear() {
  Seal();
  arena_.release();
  bytes_ = 0;
}

}  // namespace wg::store
