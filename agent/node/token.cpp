// After the prefix comes URL-safe base64 of: the guest's secret key; the anchor; the expiry, in five bytes, lowest
// first; for each host its key, its address and a zero; and a checksum. FlatBuffers would make a token half as long
// again.
#include "agent/node/token.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>

#include "agent/node/checksum.hpp"

namespace gridfold {
namespace {

constexpr std::string_view kPrefix = "gf1_";  // Holds the format's version, and keeps a token from starting with '-'.
constexpr std::string_view kRecoveryPrefix = "gfrecovery1_";
constexpr std::string_view kWhiteSpace = " \t\r\n";
constexpr int kBase64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
constexpr std::size_t kExpiryBytes = 5;

std::optional<Bytes> from_base64(std::string_view text) {
  Bytes bytes(text.size() + 1);
  std::size_t size = 0;
  if (sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr, kBase64) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

std::string to_word(std::string_view prefix, Bytes contents) {
  const Bytes bytes = with_checksum(std::move(contents));
  std::vector<char> text(sodium_base64_encoded_len(bytes.size(), kBase64));
  return std::string(prefix) + sodium_bin2base64(text.data(), text.size(), bytes.data(), bytes.size(), kBase64);
}

std::string without_space(std::string_view text) {
  std::string word(text);
  std::erase_if(word, [](char c) { return kWhiteSpace.find(c) != std::string_view::npos; });
  return word;
}

std::optional<Bytes> from_word(std::string_view prefix, std::string_view word) {
  const auto checked = word.starts_with(prefix) ? from_base64(word.substr(prefix.size())) : std::nullopt;
  return checked ? without_checksum(*checked) : std::nullopt;
}

ByteView take_key(ByteView bytes, std::span<std::uint8_t> key) {
  std::copy_n(bytes.begin(), key.size(), key.begin());
  return bytes.subspan(key.size());
}

std::optional<Token> parse(ByteView rest) {
  Token token;
  if (rest.size() <= token.guest.size() + token.anchor.size() + kExpiryBytes) return std::nullopt;
  rest = take_key(take_key(rest, token.guest), token.anchor);
  for (std::size_t i = 0; i < kExpiryBytes; ++i) token.expires += std::chrono::seconds(std::int64_t{rest[i]} << 8 * i);
  for (rest = rest.subspan(kExpiryBytes); !rest.empty();) {
    Peer& host = token.hosts.emplace_back();
    if (rest.size() <= host.key.size()) return std::nullopt;
    rest = take_key(rest, host.key);
    const auto end = std::ranges::find(rest, 0);
    if (end == rest.end()) return std::nullopt;
    host.address.assign(rest.begin(), end);
    rest = rest.subspan(host.address.size() + 1);
  }
  return token;
}

}  // namespace

std::string encode_token(const Token& token) {
  Bytes bytes(token.guest.begin(), token.guest.end());
  for (const std::uint8_t byte : token.anchor) bytes.push_back(byte);
  for (std::size_t i = 0; i < kExpiryBytes; ++i) {
    bytes.push_back(static_cast<std::uint8_t>(token.expires.time_since_epoch().count() >> 8 * i));
  }
  for (const Peer& host : token.hosts) {
    bytes.insert(bytes.end(), host.key.begin(), host.key.end());
    bytes.insert(bytes.end(), host.address.begin(), host.address.end());
    bytes.push_back(0);
  }
  return to_word(kPrefix, std::move(bytes));
}

Result<Token> decode_token(std::string_view text) {
  const std::string word = without_space(text);
  if (!word.starts_with(kPrefix)) {
    return fail(Errc::bad_input, "that is no invitation; `gridfold invite` on an operator prints one, starting {}",
                kPrefix);
  }
  const auto bytes = from_word(kPrefix, word);
  if (auto token = bytes ? parse(*bytes) : std::nullopt) return std::move(*token);
  return fail(Errc::bad_input, "the invitation is cut short or mistyped; copy all that `gridfold invite` printed");
}

Anchor anchor_of(const RecordKey& recovery_key) {
  Anchor anchor{};
  take_key(recovery_key, anchor);
  return anchor;
}

std::string cluster_name(const Anchor& anchor) { return fmt::format("{:02x}", fmt::join(anchor, "")); }

std::string encode_recovery_key(const SecretKey& secret) {
  return to_word(kRecoveryPrefix, {secret.begin(), secret.end()});
}

Result<SecretKey> decode_recovery_key(std::string_view text) {
  const auto bytes = from_word(kRecoveryPrefix, without_space(text));
  SecretKey secret{};
  if (!bytes || bytes->size() != secret.size()) {
    return fail(Errc::bad_input, "that is no whole recovery key; `gridfold init` printed it, starting {}",
                kRecoveryPrefix);
  }
  take_key(*bytes, secret);
  return secret;
}

std::string format_wall_time(WallTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

WallTime wall_time() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

}  // namespace gridfold
