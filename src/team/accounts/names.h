// What people may call things. Each check throws a UsageError that gives the rule.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg::team {

// It becomes part of paths in S3.
void CheckProjectName(std::string_view name);
void CheckUserName(std::string_view name);
void CheckPassword(std::string_view password);
void CheckFileName(std::string_view name);
// The name of a trace or a key; `what` says which.
void CheckLabel(std::string_view what, std::string_view label);
void CheckTags(const std::vector<std::string>& tags);

// What a search compares: the text in one case and one spelling of its accents, with no spaces
// around it.
std::string Folded(std::string_view text);

// Text from inside a trace, made fit to be a label.
std::string AsLabel(std::string_view text);

}  // namespace wg::team
