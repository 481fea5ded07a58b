// SQLite's C interface, with ownership and with its return codes turned into Errors.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <variant>

#include "schema/result.hpp"
#include "schema/units.hpp"

struct sqlite3;
struct sqlite3_blob;
struct sqlite3_stmt;

namespace gridfold::sqlite {

using Value = std::variant<std::int64_t, std::string_view, ByteView>;  // Text is bound as a blob, unless SQL casts it.

// One row of a result, valid during the call that shows it.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] Bytes bytes(int column) const;  // A copy, and so aligned as FlatBuffers needs.

 private:
  sqlite3_stmt* statement_;
};

enum class Mode : std::uint8_t {
  create,    // Reads and writes, and makes the file where there is none.
  existing,  // Reads and writes.
  frozen,    // Reads a file that nobody changes meanwhile, with no lock and no file beside it.
};

// One thread uses it at a time.
class Connection {
 public:
  [[nodiscard]] static Result<Connection> open(const std::filesystem::path& file, Mode mode);

  [[nodiscard]] Result<> script(const char* statements);
  [[nodiscard]] Result<> run(std::string_view statement, std::initializer_list<Value> parameters,
                             const std::function<Result<>(const Row&)>& visit = {});

  // The first column of the statement's last row; 0 where there is none.
  [[nodiscard]] Result<std::int64_t> integer(std::string_view statement, std::initializer_list<Value> parameters = {});

  // Commits if `work` succeeds, else rolls back.
  [[nodiscard]] Result<> transaction(const std::function<Result<>()>& work);

  // Copies the starts of blobs straight to where they are wanted, in one read transaction.
  struct BlobRead {
    std::int64_t row;
    std::span<std::uint8_t> into;
  };
  [[nodiscard]] Result<> read_blobs(const char* table, const char* column, std::span<const BlobRead> reads);

  // Overwrites part of a blob, and so only the pages that hold that part.
  [[nodiscard]] Result<> write_blob(const char* table, const char* column, std::int64_t row, std::uint32_t offset,
                                    ByteView bytes);

  [[nodiscard]] Failure damaged(std::string_view finding) const;  // Of the file, with the cure.

 private:
  struct Closer {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_blob* blob) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  [[nodiscard]] Result<> checked(int code) const;

  std::string file_;
  std::unique_ptr<sqlite3, Closer> database_;
};

}  // namespace gridfold::sqlite
