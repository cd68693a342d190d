#include "mcp/server.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <random>
#include <sstream>

#include "mcp/answer.h"
#include "mcp/message.h"
#include "support/paths.h"

namespace wg::mcp {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class McpServer : public testing::Test {
 protected:
  McpServer() {
    std::filesystem::create_directory(folder_ / "traces");
    std::filesystem::copy(test::SourcePath("tests/explain/captures/needless_sync-slow.wg"),
                          folder_ / "traces/run.wg");
  }

  // What the server answers to this input, line by line.
  std::vector<json> Answers(const std::string& input) {
    test::WriteFile(folder_ / "in", input);
    std::FILE* from = std::fopen((folder_ / "in").c_str(), "r");
    std::FILE* to = std::fopen((folder_ / "out").c_str(), "w");
    Serve(traces_, from, to);
    std::fclose(from);
    std::fclose(to);
    std::vector<json> answers;
    std::istringstream lines(test::ReadFile(folder_ / "out"));
    for (std::string line; std::getline(lines, line);) answers.push_back(json::parse(line));
    return answers;
  }
  static std::string CallOf(const std::string& tool, const json& arguments) {
    const json params{{"name", tool}, {"arguments", arguments}};
    return json{{"jsonrpc", "2.0"}, {"id", 1}, {"method", "tools/call"}, {"params", params}}.dump();
  }
  std::string Text(const std::string& tool, const json& arguments) {
    return Answers(CallOf(tool, arguments)).at(0)["result"]["content"][0]["text"];
  }

  test::TempDir folder_;
  Traces traces_{{folder_ / "traces"}, {}};
};

constexpr const char* kPing = R"({"jsonrpc": "2.0", "id": "last", "method": "ping"})";

TEST_F(McpServer, RefusesWhatIsNoRequestAndGoesOn) {
  const std::string start = R"({"jsonrpc": "2.0", "method": "ping", "params": {"a": )";
  const std::vector<std::pair<std::string, ErrorCode>> cases = {
      {start + "nonsense}, \"id\": 7}", ErrorCode::kNotJson},
      {start + "\"\xff\"}, \"id\": 7}", ErrorCode::kNotJson},
      {start + '"' + std::string(kMaxLineBytes, 'x') + R"("}, "id": 7})",
       ErrorCode::kInvalidRequest},
      {start + std::string(50'000, '[') + std::string(50'000, ']') + R"(}, "id": 7})",
       ErrorCode::kInvalidRequest},
      {R"({"id": 7, "method": "ping"})", ErrorCode::kInvalidRequest},
      {R"({"jsonrpc": "2.0", "id": 7, "method": "record"})", ErrorCode::kUnknownMethod},
      {R"({"jsonrpc": "2.0", "id": 7, "method": "tools/call"})", ErrorCode::kInvalidParams}};
  for (const auto& [line, code] : cases) {
    auto answers = Answers(line + "\r\n\n" + kPing);
    ASSERT_EQ(answers.size(), 2U) << line.substr(0, 80);
    const json& refusal = answers[answers[0]["id"] == "last" ? 1 : 0];
    EXPECT_EQ(refusal.at("id"), 7) << line.substr(0, 80);
    EXPECT_EQ(refusal.at("error").at("code"), static_cast<int>(code)) << line.substr(0, 80);
  }
}

TEST_F(McpServer, ReadsNothingOutsideItsPaths) {
  std::filesystem::copy(folder_ / "traces/run.wg", folder_ / "private.wg");
  std::filesystem::create_symlink(folder_ / "private.wg", folder_ / "traces/link.wg");
  for (const char* name : {"private.wg", "traces/../private.wg", "traces/link.wg"}) {
    EXPECT_THAT(Text("view", {{"trace", folder_ / name}}), HasSubstr("there is no trace")) << name;
  }
  EXPECT_THAT(Text("view", {{"trace", folder_ / "traces/run.wg"}}), HasSubstr("\"report\""));
}

TEST_F(McpServer, AnyDamageToARequestGivesBoundedJson) {
  const std::vector<std::string> requests = {
      R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}})",
      R"([{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"ping"}])",
      R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}})",
      CallOf("traces", {{"sort", "bytes:desc"}, {"limit", 500}}),
      CallOf("sql", {{"describe", "kernels"}, {"offset", 3}, {"cell_bytes", 40}}),
      CallOf("view", {{"view", "kernels"}, {"from_ns", 1000}, {"kernel", {"relax"}}})};
  const std::string letters = std::string("{}[]\",:\\-.e0129 \t\xff") + '\0';
  std::mt19937 random(17);
  std::string input;
  for (int i = 0; i < 3000; ++i) {
    std::string line = requests[random() % requests.size()];
    for (size_t changes = random() % 3; changes > 0; --changes) {
      line.replace(random() % line.size(), random() % 3, random() % 3,
                   letters[random() % letters.size()]);
    }
    input += line + '\n';
  }
  int results = 0, pings = 0;
  for (const json& line : Answers(input + kPing)) {
    for (const json& answer : line.is_array() ? line : json::array({line})) {
      ASSERT_NE(answer.contains("result"), answer.contains("error")) << answer;
      EXPECT_LT(answer.dump().size(), 2 * kMaxAnswerBytes);
      results += answer.contains("result");
      pings += answer.at("id") == "last";
    }
  }
  EXPECT_GT(results, 300);
  EXPECT_EQ(pings, 1);
}

}  // namespace
}  // namespace wg::mcp
