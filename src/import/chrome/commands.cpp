#include "import/chrome/commands.h"

#include <string>

#include "base/argument_names.h"
#include "base/masked_command.h"
#include "base/text.h"
#include "import/json/scanner.h"
#include "import/json/values.h"

namespace wg::import::chrome {
namespace {

bool NamesCommandOrEnvironment(std::string_view key) {
  const std::string name = Lowercase(std::string(key));
  for (const char* stem : {"command", "cmd", "argv"}) {
    if (name.find(stem) != std::string::npos) return true;
  }
  return name == "args" || name == "arguments" || name == "env" || name == "environ";
}

bool TextMayHoldCommand(std::string_view key, std::string_view quoted) {
  std::string storage;
  const std::string_view text = json::TextOf(quoted, storage);
  return NamesCommandOrEnvironment(key) || IsNamedLikeSecret(key) ||
         MaskIfCommandLine(text, std::nullopt) != text;
}

// Takes the scanner's next value.
bool ScanForCommand(std::string_view key, json::Scanner& scanner) {
  bool found = NamesCommandOrEnvironment(key);
  const char first = scanner.Peek();
  if (first == '{') {
    scanner.Members([&](std::string_view inner) { found |= ScanForCommand(inner, scanner); });
  } else if (first == '[') {
    scanner.Elements([&] { found |= ScanForCommand("", scanner); });
  } else if (const std::string_view value = scanner.Value(); first == '"') {
    found |= TextMayHoldCommand(key, value);
  }
  return found;
}

}  // namespace

bool IsCommandMember(std::string_view key, std::string_view value) {
  if (key != "command" && key != "cmd" && key != "argv" && key != "cmdline" &&
      key != "command_line") {
    return false;
  }
  if (value.starts_with('[')) return true;
  std::string storage;
  const std::string_view text = json::TextOf(value, storage);
  return MaskCommandLine(text, std::nullopt) != text;
}

bool MayHoldCommand(std::string_view key, std::string_view value) {
  if (value.starts_with('"')) return TextMayHoldCommand(key, value);
  if (!value.starts_with('{') && !value.starts_with('[')) return false;
  json::Scanner scanner(value);
  // PyTorch does not escape the quotes in a command line, which then ends the scan.
  return ScanForCommand(key, scanner) || scanner.failed();
}

}  // namespace wg::import::chrome
