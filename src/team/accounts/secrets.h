// Tokens and passwords, through libsodium. The database holds only their hashes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace wg::team {

std::string Hex(std::string_view bytes);
std::string RandomHex(size_t bytes);

// A token is random and long, so a fast hash is enough.
std::string Sha256Hex(std::string_view bytes);
std::string HmacSha256(std::string_view key, std::string_view message);

// Argon2id. Each call takes 64 MiB, so only two run at once; one that waits long throws a 503.
std::string HashPassword(std::string_view password);
// Takes as long if `hash` is empty, so that the time does not tell which users exist.
bool PasswordMatches(const std::string& hash, std::string_view password);

}  // namespace wg::team
