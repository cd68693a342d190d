#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "cli/api_key.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "os/file.h"
#include "os/launch/launcher.h"
#include "os/limits.h"
#include "os/memory.h"

namespace wg::cli {
namespace {

void PrintUsage(std::FILE* to) {
  fmt::print(to, "Warpglass shows what a program did on the GPU.\n\n");
  fmt::print(to, "Usage: warpglass COMMAND [OPTIONS]\n\n");
  for (const Command& command : Commands()) {
    if (!command.summary.empty()) fmt::print(to, "  {:<11} {}\n", command.name, command.summary);
  }
  fmt::print(to, "\n`warpglass COMMAND --help` lists a command's options.\n");
}

int Dispatch(Words words) {
  if (words.empty()) {
    PrintUsage(stderr);
    return 2;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    PrintUsage(stdout);
    return 0;
  }
  if (words[0] == "--version") {
    fmt::print("warpglass {}\n", WARPGLASS_VERSION);
    return 0;
  }
  const auto command = std::ranges::find(Commands(), words[0], &Command::name);
  if (command == Commands().end()) {
    throw UsageError("there is no command '{}'.\n  See `warpglass --help`.", words[0]);
  }
  return command->run(words.subspan(1));
}

int Fail(const std::exception& error, int status) {
  Tell(error.what());
  return status;
}

int Run(int argc, char** argv) {
  os::ReserveStandardStreams();
  TakeApiKey();
  try {
    return Dispatch(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const HelpShown&) {
    return 0;
  } catch (const OptionList&) {
    return Fail(UsageError("{} is only for completion in a shell.", kListOptions), 2);
  } catch (const os::CommandError& error) {
    return Fail(error, error.status());
  } catch (const UsageError& error) {
    return Fail(error, 2);
  } catch (const std::exception& error) {
    return Fail(error, 1);
  }
}

}  // namespace
}  // namespace wg::cli

int main(int argc, char** argv) {
  wg::os::KeepMallocTight();
  int status = 0;
  wg::os::RunWithFullStack([&] { status = wg::cli::Run(argc, argv); });
  wg::os::DieIfCommandWasInterrupted();
  return status;
}
