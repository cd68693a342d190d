#include "team/storage/s3_credentials.h"

#include <algorithm>
#include <boost/property_tree/ini_parser.hpp>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "os/file.h"

namespace wg::team {
namespace {

constexpr size_t kMaxCredentialsFileBytes = 1 << 20;

boost::property_tree::ptree ReadProfiles(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  os::File file = os::File::OpenForReading(path);
  std::string text(std::min<uint64_t>(file.Size(), kMaxCredentialsFileBytes), '\0');
  text.resize(file.Read(text));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::istringstream lines(text);
  boost::property_tree::ptree profiles;
  try {
    boost::property_tree::read_ini(lines, profiles);
  } catch (const boost::property_tree::ini_parser_error& error) {
    throw Error("{} is not an AWS credentials file: line {}: {}.", path, error.line(),
                error.message());
  }
  return profiles;
}

}  // namespace

S3Options WithCurrentCredentials(S3Options options) {
  const std::string& path = options.credentials_file;
  if (path.empty()) return options;
  const boost::property_tree::ptree profiles = ReadProfiles(path);
  const auto profile = profiles.find(options.profile);
  if (profile == profiles.not_found()) {
    throw Error("{} has no profile [{}].", path, options.profile);
  }
  const auto setting = [&](std::string_view name) -> std::string {
    for (const auto& [key, value] : profile->second) {
      if (Lowercase(key) != name) continue;
      if (std::ranges::any_of(value.data(), [](char byte) { return byte <= ' ' || byte > '~'; })) {
        throw Error("{} in {} is not a single word.", name, path);
      }
      return value.data();
    }
    return "";
  };
  options.access_key = setting("aws_access_key_id");
  options.secret_key = setting("aws_secret_access_key");
  options.session_token = setting("aws_session_token");
  if (options.access_key.empty() || options.secret_key.empty()) {
    throw Error("the profile [{}] of {} lacks aws_access_key_id or aws_secret_access_key.",
                options.profile, path);
  }
  return options;
}

}  // namespace wg::team
