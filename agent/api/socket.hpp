// A socket that is used with blocking calls, such as the one in a node's folder.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "schema/descriptor.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold::api {

inline constexpr std::string_view kSocketName = "agent.sock";
inline constexpr Duration kEndlessPatience = Duration::zero();

// Stands between a socket's users and its bytes. Its calls mean what the socket's do.
class Cipher {
 public:
  virtual ~Cipher() = default;
  [[nodiscard]] virtual Result<std::size_t> read_some(std::span<char> buffer) = 0;
  [[nodiscard]] virtual Result<> write(std::string_view bytes) = 0;
  virtual void finish_writing() = 0;
};

class Socket {
 public:
  explicit Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  // Replaces the socket that a killed agent left, so the caller holds the folder's lock. Only its owner can connect.
  [[nodiscard]] static Result<Socket> listen_in(const std::filesystem::path& folder);

  // nullopt where nothing listens.
  [[nodiscard]] static Result<std::optional<Socket>> connect_in(const std::filesystem::path& folder, Duration patience);

  [[nodiscard]] Result<Socket> accept();
  [[nodiscard]] std::uint16_t port() const;  // This end's, over IP.

  // A read or a write that makes no progress for this long fails.
  void set_patience(Duration patience);

  // From now on a read waits for as long as `wanted` says so, asked a few times a second; then it is Errc::cancelled.
  void wait_while(std::function<bool()> wanted) { wanted_ = std::move(wanted); }

  [[nodiscard]] Result<std::size_t> read_some(std::span<char> buffer);  // 0 at the end.
  [[nodiscard]] Result<> write(std::string_view bytes);
  void finish_writing();

  // The three calls above then go through `cipher`, which itself uses the two below.
  void set_cipher(std::unique_ptr<Cipher> cipher) { cipher_ = std::move(cipher); }
  [[nodiscard]] Result<std::size_t> receive(std::span<char> buffer);
  [[nodiscard]] Result<> send(std::string_view bytes);

  [[nodiscard]] int number() const { return descriptor_.get(); }
  [[nodiscard]] bool is_readable() const;
  [[nodiscard]] bool is_hung_up() const;

  // From any thread. Ends the calls in progress, here and at the peer, and fails all later ones.
  void hang_up();

 private:
  [[nodiscard]] static Result<Socket> create();
  [[nodiscard]] Failure failed_call() const;

  Descriptor descriptor_;
  Duration patience_ = kEndlessPatience;
  std::function<bool()> wanted_;
  std::unique_ptr<Cipher> cipher_;
  bool over_ip_ = false;  // Of one that was accepted.
};

}  // namespace gridfold::api
