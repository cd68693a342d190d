// Completion in bash, zsh and fish. Their scripts, in packaging/completions, only pass the command
// line to `warpglass complete-word`, so what they offer is always what the commands declare.
#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/serve.h"
#include "os/file.h"
#include "os/process_info.h"

namespace wg::cli {
namespace {

// Each word with its description.
using Offers = std::map<std::string, std::string>;

// Where each shell looks for them, below the installed tree.
const std::map<std::string, std::string> kCompletionScripts = {
    {"bash", "share/bash-completion/completions/warpglass"},
    {"fish", "share/fish/vendor_completions.d/warpglass.fish"},
    {"zsh", "share/zsh/site-functions/_warpglass"}};

OptionList OptionsOf(const Command& command, std::vector<std::string> subcommand) {
  subcommand.emplace_back(kListOptions);
  try {
    command.run(subcommand);
  } catch (const OptionList& list) {
    return list;
  } catch (const UsageError&) {
    return {};  // The subcommand is not whole yet.
  }
  return {};
}

Offers NextServeWords(Words typed) {
  std::string start;
  for (const std::string& word : typed) start += word + ' ';
  Offers offers;
  for (const std::string& name : ServeSubcommandNames()) {
    if (!name.starts_with(start)) continue;
    std::string_view rest = std::string_view(name).substr(start.size());
    offers[std::string(TakeUntil(rest, ' '))];
  }
  return offers;
}

// `typed` is what lies between the command's name and the word that is being completed.
Offers OffersFor(const Command& command, Words typed, bool wants_option) {
  std::vector<std::string> subcommand;
  if (command.name == "serve") {
    for (const std::string& word : typed) {
      if (!NextServeWords(subcommand).contains(word)) break;
      subcommand.push_back(word);
    }
  }
  Offers offers;
  const OptionList declared = OptionsOf(command, subcommand);
  for (const OptionList::Option& option : declared.options) {
    if (option.takes_value && !typed.empty() && std::ranges::count(option.names, typed.back())) {
      offers.clear();
      for (const std::string& value : option.values) offers[value];
      return offers;
    }
    for (const std::string& name : option.names) offers[name] = option.help;
  }
  if (wants_option) return offers;
  offers.clear();
  if (command.name == "completions" && typed.empty()) {
    for (const auto& [shell, path] : kCompletionScripts) offers[shell];
  }
  return command.name == "serve" ? NextServeWords(typed) : offers;
}

}  // namespace

int Completions(Words words) {
  std::string shell;
  Arguments arguments("completions", "Prints the script that completes commands in a shell.");
  arguments.Choice("SHELL", {"bash", "zsh", "fish"}, shell, "");
  arguments.Required();
  arguments.Footer(
      "Add its line to the shell's start-up file:\n"
      "  source <(warpglass completions bash)\n"
      "  source <(warpglass completions zsh)     # after compinit\n"
      "  warpglass completions fish | source");
  arguments.Parse(words);
  const auto tree = std::filesystem::path(os::ExecutablePath()).parent_path().parent_path();
  const os::File script = os::File::OpenForReading(tree / kCompletionScripts.at(shell));
  fmt::print("{}", script.FirstBytes(script.Size()));
  return 0;
}

// The last word is the one to complete. It prints a line for each way to, with a tab before the
// description. With none, the shell offers files.
int CompleteWord(Words words) {
  if (words.empty()) return 2;
  std::vector<std::string> typed(words.begin(), words.end() - 1);
  std::string start = words.back(), option;
  if (const size_t equals = start.find('='); start.starts_with("--") && equals != start.npos) {
    typed.push_back(start.substr(0, equals));
    option = start.substr(0, equals + 1);
    start.erase(0, equals + 1);
  }
  Offers offers;
  if (typed.empty() && start.starts_with('-')) offers = {{"--help", ""}, {"--version", ""}};
  for (const Command& command : Commands()) {
    if (command.summary.empty()) continue;
    if (typed.empty()) {
      offers[std::string(command.name)] = command.summary;
    } else if (typed[0] == command.name) {
      offers = OffersFor(command, Words(typed).subspan(1), start.starts_with('-'));
    }
  }
  for (const auto& [word, description] : offers) {
    std::string_view lines = description;
    if (word.starts_with(start)) fmt::print("{}{}\t{}\n", option, word, TakeUntil(lines, '\n'));
  }
  return 0;
}

}  // namespace wg::cli
