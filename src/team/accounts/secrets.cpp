#include "team/accounts/secrets.h"

#include <sodium.h>

#include <array>
#include <chrono>

#include "net/message.h"
#include "team/locks.h"

namespace wg::team {
namespace {

void Start() {
  static const bool started = sodium_init() >= 0;
  if (!started) throw Error("libsodium did not start.");
}

const unsigned char* In(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* Out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

Hold PasswordTurn() {
  static Quota turns(2);
  Start();
  return turns.Take(1, std::chrono::seconds(5));
}

}  // namespace

std::string Hex(std::string_view bytes) {
  std::string hex(2 * bytes.size(), '\0');
  sodium_bin2hex(hex.data(), hex.size() + 1, In(bytes), bytes.size());
  return hex;
}

std::string RandomHex(size_t bytes) {
  Start();
  std::string random(bytes, '\0');
  randombytes_buf(random.data(), bytes);
  return Hex(random);
}

std::string Sha256Hex(std::string_view bytes) {
  std::string hash(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(Out(hash), In(bytes), bytes.size());
  return Hex(hash);
}

std::string HmacSha256(std::string_view key, std::string_view message) {
  std::string code(crypto_auth_hmacsha256_BYTES, '\0');
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, In(key), key.size());
  crypto_auth_hmacsha256_update(&state, In(message), message.size());
  crypto_auth_hmacsha256_final(&state, Out(code));
  return code;
}

std::string HashPassword(std::string_view password) {
  const Hold turn = PasswordTurn();
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str(hash.data(), password.data(), password.size(),
                        crypto_pwhash_OPSLIMIT_INTERACTIVE,
                        crypto_pwhash_MEMLIMIT_INTERACTIVE) != 0) {
    throw net::HttpError(503, "the server has no memory left to hash a password.");
  }
  return hash.data();
}

bool PasswordMatches(const std::string& hash, std::string_view password) {
  if (hash.empty()) {
    HashPassword(password);
    return false;
  }
  const Hold turn = PasswordTurn();
  return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0;
}

}  // namespace wg::team
