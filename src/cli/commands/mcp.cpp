#include "cli/commands/commands.h"
#include "cli/output.h"
#include "mcp/server.h"
#include "os/terminal.h"

namespace wg::cli {

int Mcp(Words words) {
  std::vector<std::string> paths;
  Arguments arguments("mcp", "Lets a coding agent read traces, by MCP over standard streams.");
  arguments.List("FILE", "", paths, "Traces from any supported tool, or folders of them");
  arguments.Footer("With no FILE, it offers the traces in the working folder.");
  arguments.Parse(words);

  mcp::Traces traces(paths, session::CacheFolder::OfUser());
  if (os::TerminalOf(stdin)) {
    Tell("waiting for MCP messages; Ctrl-D ends it.\n  Have your agent start this command.");
  }
  mcp::Serve(traces, stdin, stdout);
  return 0;
}

}  // namespace wg::cli
