// Temporary credentials end within hours, and a process's variables cannot change. So those come
// from AWS's shared credentials file, which something else renews.
#pragma once

#include "team/options.h"

namespace wg::team {

// `options` with the keys that its credentials file holds now, if it names one. Throws an Error,
// which never quotes the file.
S3Options WithCurrentCredentials(S3Options options);

}  // namespace wg::team
