// Structs as bytes, through cereal. Only the build that wrote them reads them: see cache_folder.h.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>
#include <type_traits>

namespace cereal {

// A struct of plain numbers needs no list of its members.
template <class Archive, class Plain>
  requires std::is_aggregate_v<Plain> && std::is_trivially_copyable_v<Plain>
void serialize(Archive& archive, Plain& plain) {
  archive(binary_data(&plain, sizeof(plain)));
}

}  // namespace cereal

namespace wg::session {

template <class... Values>
std::string Serialised(const Values&... values) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);
  cereal::BinaryOutputArchive{out}(values...);
  return std::move(out).str();
}

template <class... Values>
void Deserialise(std::string bytes, Values&... values) {
  std::istringstream in(std::move(bytes));
  cereal::BinaryInputArchive{in}(values...);
}

}  // namespace wg::session
