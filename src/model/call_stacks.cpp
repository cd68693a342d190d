#include "model/call_stacks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/wildcard.h"
#include "store/scan.h"

namespace wg::model {

using store::kNull;
using store::StackRow;

std::string StackFrame::Place() const {
  if (file.empty()) return std::string(function);
  const std::string_view name = FileName(file);
  return line == kNull ? std::string(name) : fmt::format("{}:{}", name, line);
}

std::string StackFrame::Label() const {
  return file.empty() || function.empty() ? Place() : fmt::format("{} ({})", function, Place());
}

CallStacks::CallStacks(const store::Trace& trace) {
  // A caller has a lower number, so in this order a damaged file cannot make a loop.
  std::vector<StackRow> rows = store::ReadAll<StackRow>(trace);
  std::ranges::stable_sort(rows, {}, &StackRow::stack);
  nodes_.reserve(rows.size());
  for (const StackRow& row : rows) {
    Node node{
        {row.function.view, row.file.view, row.line, row.module.view, row.language.view == "python",
         row.own == 1, row.nn_class.view, row.nn_name.view, row.operators.view},
        Find(row.process, row.parent)};
    if (row.stack == kNull || !indexes_.try_emplace({row.process, row.stack}, nodes_.size()).second)
      continue;
    if (node.parent != kNone) {
      const Node& caller = nodes_[node.parent];
      node.own = caller.own;
      node.compiled = caller.compiled;
      node.below_file = caller.below_file;
    }
    // The program of `python -c` has this name, and so has all code that a library generates.
    const bool from_string = row.file == "<string>";
    if (from_string && node.below_file) node.frame.own = false;
    node.below_file |= node.frame.python && !from_string;
    if (!row.operators.empty()) node.compiled = nodes_.size();
    const bool outer_has_line = node.own != kNone && nodes_[node.own].frame.line != kNull;
    if (node.frame.own && (row.line != kNull || !outer_has_line)) node.own = nodes_.size();
    nodes_.push_back(node);
  }
}

size_t CallStacks::Find(int64_t process, int64_t stack) const {
  const auto found = indexes_.find({process, stack});
  return found == indexes_.end() ? kNone : found->second;
}

std::vector<const StackFrame*> CallStacks::Frames(int64_t process, int64_t stack) const {
  std::vector<const StackFrame*> frames;
  for (size_t i = Find(process, stack); i != kNone; i = nodes_[i].parent) {
    frames.push_back(&nodes_[i].frame);
  }
  return frames;
}

const StackFrame* CallStacks::OwnFrame(int64_t process, int64_t stack) const {
  const size_t index = Find(process, stack);
  if (index == kNone || nodes_[index].own == kNone) return nullptr;
  return &nodes_[nodes_[index].own].frame;
}

const StackFrame* CallStacks::LibraryFrame(int64_t process, int64_t stack) const {
  constexpr std::array kNotModels = {"*-packages/torch/*", "*-packages/triton/*",
                                     "*-packages/jax/*"};
  for (const StackFrame* frame : Frames(process, stack)) {
    if (frame->own) break;
    const auto matches = [&](const char* pattern) {
      return wildcard::Matches(pattern, frame->file);
    };
    if (frame->python && wildcard::Matches("*-packages/*", frame->file) &&
        std::ranges::none_of(kNotModels, matches)) {
      return frame;
    }
  }
  return nullptr;
}

std::string_view CallStacks::CompiledOperators(int64_t process, int64_t stack) const {
  const size_t index = Find(process, stack);
  if (index == kNone || nodes_[index].compiled == kNone) return {};
  return nodes_[nodes_[index].compiled].frame.operators;
}

}  // namespace wg::model
