// What a caller says about a file to import, and what it hears back.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "schema/result.hpp"

namespace gridfold {

// Fills the start of the buffer and says how much; 0 only at the end. An error, such as a lost caller, ends the import.
using ByteSource = std::function<Result<std::size_t>(std::span<char>)>;

// Options are spelled as on the command line; the import checks them and fails with Errc::usage.
struct ImportRequest {
  std::string table;
  std::string file_name;               // As the user typed it: for messages, and the identity of a text file.
  bool text = false;                   // --text
  std::string zone;                    // --tz
  std::vector<std::string> key;        // --key
  std::vector<std::string> tags;       // --tag NAME=VALUE
  std::vector<std::string> renames;    // --rename OLD=NEW
  std::string date_order;              // --date-order dmy|mdy
  std::string decimal_mark;            // --decimal point|comma
  std::string on_conflict;             // --on-conflict refuse|replace
  std::string format;                  // --format; empty to go by the file's first lines
  std::string encoding;                // --encoding
  std::vector<std::string> skipped;    // --skip
  std::string stamps;                  // --stamps start|end
  std::uint32_t interval_minutes = 0;  // --interval; 0 to go by the stamps
  std::string measurement;             // --measurement
  std::string precision;               // --precision s|ms|us|ns
  std::vector<std::string> types;      // --type COL=TYPE,...
  std::vector<std::string> missing;    // --missing
  std::string period;                  // --period
  bool dry_run = false;                // --dry-run
  std::uint32_t threads = 0;           // --threads; 0 is the node's own setting
  bool reference = false;              // --reference
};

struct ImportSummary {
  std::uint64_t rows_read = 0;
  std::uint64_t rows_added = 0;
  std::uint64_t rows_repeated = 0;  // Already stored, or twice in the file, with the same values.
  std::uint64_t rows_replaced = 0;
  std::vector<std::string> notes;  // What the import decided, such as the key and the zone; one sentence each.
};

}  // namespace gridfold
