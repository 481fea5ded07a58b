// A client's side of an IEEE C37.118 stream: finds frames among bytes, checks them, and gives a reading for each PMU.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "agent/ingest/phasor_frames.hpp"

namespace gridfold {

enum class PhasorCommand : std::uint16_t { stop = 1, start = 2, send_config = 5 };

[[nodiscard]] std::string command_frame(std::uint16_t id, std::uint32_t second, PhasorCommand command);

class PhasorStream {
 public:
  struct Events {
    std::function<void(const Datapoint&)> reading;
    std::function<void(std::string_view why)> reject;
  };

  // Frames of another id are garbage.
  PhasorStream(std::uint16_t id, std::string table, Events events);

  // Any piece of the stream. After garbage it goes on with the next frame whose checksum is right.
  void feed(std::string_view bytes);
  void end_datagram();  // No frame goes on into the next.

  [[nodiscard]] bool wants_config() const { return wants_config_; }

 private:
  [[nodiscard]] std::size_t take_frames(std::string_view bytes);
  [[nodiscard]] bool is_too_long_for_data(std::string_view start, std::size_t size) const;
  void note_garbage();
  [[nodiscard]] Result<> read_frame(std::string_view frame);
  [[nodiscard]] Result<> read_data(std::uint32_t second, std::uint32_t fraction, std::string_view body);

  const std::uint16_t id_;
  const Events events_;
  std::string pending_;
  std::optional<PhasorConfig> config_;
  Datapoint point_;
  bool wants_config_ = true;
  bool change_announced_ = false;
  bool in_garbage_ = false;
};

}  // namespace gridfold
