// Include this in place of protozero's reader. Before 1.6, that only asserts where a tag or a
// length in the input is wrong. Here every version throws.
#pragma once

#include <protozero/config.hpp>
#include <protozero/exception.hpp>
#include <protozero/iterators.hpp>
#include <protozero/types.hpp>
#include <protozero/version.hpp>

#pragma push_macro("protozero_assert")
#if PROTOZERO_VERSION_CODE < 10600
#undef protozero_assert
// NOLINTNEXTLINE(readability-identifier-naming)
#define protozero_assert(holds) ((holds) ? void() : throw protozero::exception())
#endif
#include <protozero/pbf_reader.hpp>  // IWYU pragma: export
#pragma pop_macro("protozero_assert")
