#include "agent/ingest/byte_sources.hpp"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kPieceBytes = 64U << 10;

class Gunzip {
 public:
  explicit Gunzip(ByteSource source) : source_(std::move(source)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() { inflateEnd(&stream_); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  Result<std::size_t> read(std::span<char> into) {
    const auto room = static_cast<uInt>(std::min(into.size(), kPieceBytes));
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = room;
    while (stream_.avail_out == room) {
      if (stream_.avail_in == 0) {
        GRIDFOLD_ASSIGN(const std::size_t count, source_(packed_));
        if (count == 0 && between_members_) return 0;
        stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
        stream_.avail_in = static_cast<uInt>(count);
      }
      const int outcome = inflate(&stream_, Z_NO_FLUSH);
      if (outcome != Z_OK && outcome != Z_STREAM_END)
        return fail(Errc::bad_input, "the gzip data is {}; send or copy it again",
                    outcome == Z_BUF_ERROR ? "cut short" : "damaged");
      between_members_ = outcome == Z_STREAM_END;
      if (between_members_) inflateReset(&stream_);
    }
    return room - stream_.avail_out;
  }

 private:
  ByteSource source_;
  z_stream stream_{};
  std::vector<char> packed_ = std::vector<char>(kPieceBytes);
  bool between_members_ = false;
};

class Recoder {
 public:
  Recoder(ByteSource source, std::string encoding)
      : source_(std::move(source)),
        encoding_(std::move(encoding)),
        converter_(iconv_open("UTF-8", encoding_.c_str())) {}
  ~Recoder() {
    if (is_open()) iconv_close(converter_);
  }
  Recoder(const Recoder&) = delete;
  Recoder& operator=(const Recoder&) = delete;

  Result<std::size_t> read(std::span<char> into) {
    if (!is_open())
      return fail(Errc::usage, "--encoding: there is no encoding {}; iconv -l lists them", shown(encoding_));
    while (ready_.empty()) {
      GRIDFOLD_ASSIGN(const std::string piece, read_up_to(source_, kPieceBytes));
      if (piece.empty()) return raw_.empty() ? Result<std::size_t>(0) : refuse();
      raw_ += piece;
      GRIDFOLD_TRY(convert());
    }
    const std::size_t count = ready_.copy(into.data(), into.size());
    ready_.remove_prefix(count);
    return count;
  }

 private:
  [[nodiscard]] bool is_open() const { return reinterpret_cast<std::intptr_t>(converter_) != -1; }

  // Leaves in `raw_` what may be half a character.
  Result<> convert() {
    constexpr std::size_t kMostGrowth = 4;
    text_.resize(kMostGrowth * raw_.size());
    char* from = raw_.data();
    char* to = text_.data();
    std::size_t left = raw_.size();
    std::size_t room = text_.size();
    const bool bad = iconv(converter_, &from, &left, &to, &room) == static_cast<std::size_t>(-1) && errno != EINVAL;
    raw_.erase(0, raw_.size() - left);
    ready_ = {text_.data(), to};
    line_ += std::ranges::count(ready_, '\n');
    return bad ? refuse() : Result<>();
  }

  [[nodiscard]] Failure refuse() const {
    return fail(Errc::bad_input, "line {} is not in {}; check --encoding", line_, encoding_);
  }

  ByteSource source_;
  const std::string encoding_;
  iconv_t converter_;
  std::string raw_;
  std::string text_;
  std::string_view ready_;
  std::int64_t line_ = 1;
};

}  // namespace

ByteSource source_of(std::string bytes) {
  return [bytes = std::move(bytes), at = std::size_t{0}](std::span<char> into) mutable -> Result<std::size_t> {
    const std::size_t count = bytes.copy(into.data(), into.size(), at);
    at += count;
    return count;
  };
}

ByteSource joined(ByteSource first, ByteSource second) {
  return [first = std::move(first), second = std::move(second)](std::span<char> into) mutable {
    if (first) {
      if (Result<std::size_t> count = first(into); !count || *count > 0) return count;
      first = nullptr;
    }
    return second(into);
  };
}

bool is_gzip(std::string_view start) { return start.starts_with("\x1F\x8B"); }

ByteSource gunzipped(ByteSource source) {
  return [gunzip = std::make_shared<Gunzip>(std::move(source))](std::span<char> into) { return gunzip->read(into); };
}

ByteSource recoded(ByteSource source, const std::string& encoding) {
  return [recoder = std::make_shared<Recoder>(std::move(source), encoding)](std::span<char> into) {
    return recoder->read(into);
  };
}

Result<std::string> read_up_to(const ByteSource& source, std::size_t most) {
  std::string bytes;
  std::size_t size = 0;
  while (size < most) {
    if (size == bytes.size()) bytes.resize(std::min(most, size + kPieceBytes));
    GRIDFOLD_ASSIGN(const std::size_t count, source(std::span(bytes).subspan(size)));
    if (count == 0) break;
    size += count;
  }
  bytes.resize(size);
  return bytes;
}

Result<PeekedFile> peek(ByteSource source) {
  GRIDFOLD_ASSIGN(const std::string start, read_up_to(source, kPieceBytes));
  // A terminal that has said that it is at its end is not asked again.
  return PeekedFile{start, start.size() < kPieceBytes ? source_of(start) : joined(source_of(start), std::move(source))};
}

}  // namespace gridfold
