#pragma once

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>

namespace wg::test {

template <auto kFree, class Type>
auto Owned(Type* it) {
  return std::unique_ptr<Type, void (*)(Type*)>(it, [](Type* owned) { kFree(owned); });
}

// A self-signed certificate and its key, in one file.
inline std::string WriteCertificate(const std::string& path, const char* names = "IP:127.0.0.1",
                                    int valid_seconds = 3600) {
  const auto key = Owned<EVP_PKEY_free>(EVP_EC_gen("P-256"));
  const auto certificate = Owned<X509_free>(X509_new());
  X509_set_version(certificate.get(), X509_VERSION_3);
  X509_NAME* subject = X509_get_subject_name(certificate.get());
  X509_NAME_add_entry_by_txt(subject, "DC", MBSTRING_ASC,
                             reinterpret_cast<const uint8_t*>(path.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate.get(), subject);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), valid_seconds);
  X509_set_pubkey(certificate.get(), key.get());
  const auto other_names = Owned<X509_EXTENSION_free>(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, names));
  X509_add_ext(certificate.get(), other_names.get(), -1);
  X509_sign(certificate.get(), key.get(), EVP_sha256());
  const auto file = Owned<BIO_free>(BIO_new_file(path.c_str(), "w"));
  PEM_write_bio_X509(file.get(), certificate.get());
  PEM_write_bio_PrivateKey(file.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  return path;
}

}  // namespace wg::test
