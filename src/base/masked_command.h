// Command lines without their secrets. No list of what secrets look like is ever complete, so this
// keeps only what is known to be harmless: the program, the names of options, and values that are
// plain numbers or existing files. Everything else becomes ***.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wg {

// The `arguments` column of a run whose command lines have been through here.
inline constexpr std::string_view kMaskedArguments = "masked";

// Relative files are looked for in `folder`. With no folder, no value counts as a file.
std::vector<std::string> MaskArguments(std::span<const std::string> words,
                                       const std::optional<std::string>& folder);

// The same for a line that is quoted for a shell.
std::string MaskCommandLine(std::string_view line, const std::optional<std::string>& folder);

// For the name of a process or thread, which is mostly a label such as "GPU 0" and stays as it is.
// Some tools and programs put a command line there, and that is masked.
std::string MaskIfCommandLine(std::string_view name, const std::optional<std::string>& folder);

}  // namespace wg
