// Any file, through the readers of every format as far as its rows of cells.
#include <filesystem>

#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/file_format.hpp"
#include "agent/ingest/sheet_survey.hpp"
#include "tests/fuzz/target.hpp"

namespace gridfold::fuzz {
namespace {

template <const FileFormat& kFormat>
Result<> read_sheet(ByteView bytes) {
  const ByteSource source = source_of({bytes.begin(), bytes.end()});
  Input input(source, std::filesystem::temp_directory_path());
  const ImportOptions options;
  GRIDFOLD_ASSIGN(const Sheet sheet, kFormat.read(input, options));
  if (!sheet.header.empty()) GRIDFOLD_TRY(survey_sheet(input, sheet, options, {}));
  return {};
}

std::vector<Bytes> csv_seeds() {
  return {bytes_of("Report\nDatum;Uhrzeit;Meter;kW\n13.01.2024;10:00;\"a\"\"b\";1.234,5\r\n14.01.2024;6:30 PM;b;-\n"),
          bytes_of("ts,a,b\n2024-01-01T00:00:00Z,\" 0\"\"7\",\"\"\n"),
          bytes_of("date,hour,a\n2024-01-01,0,1\n2024-01-01,1,1\n"), bytes_of("1704189600,a,$1.5\n1705140000,b,\n"),
          bytes_of("date,0,2,4,6,8,10,12,14,16,18,20,22\n01/Dec/2013,1,,3,4,5,6,7,8,9,1,2,3\n")};
}

std::vector<Bytes> json_lines_seeds() {
  return {bytes_of(R"({"ts": "2024-01-01T00:00Z", "a": {"b": [1.5, true, null]}})"
                   "\n"
                   R"({"ts": "2024-01-03", "n": -0.5, "z": null})"
                   "\n"
                   R"({"ts": "2024-01-02", "s": "\u00e9"})")};
}

std::vector<Bytes> line_protocol_seeds() {
  return {
      bytes_of("# c\n# no values: m\\ 1,a=d 0\nm\\ 1,a=b\\,c x=1.5,n=7i,on=t,s=\"a\\\"\nb\" 1704067200000000000\r\nm\\ "
               "1 x=2 -1")};
}

std::vector<Bytes> comtrade_seeds() {
  const std::string config =
      "--- file type: CFG ---\nS,R,2013\n2,1A,1D\n1,IA,,,A,0.5,1,0,-9,9,500,5,S\n1,T,,,0\n50\n2\n50,1\n1000,2\n"
      "02/01/2024,10:00:00.000000\n02/01/2024,10:00:00.001000\n";
  const std::string between = "\n1\n-5h30,x\n--- file type: DAT ---\n";
  return {bytes_of(config + "ASCII" + between + "1,0,-4,1\n2,500,99999,0\n"),
          bytes_of(config + "BINARY" + between + std::string(24, '\1')),
          bytes_of(config + "FLOAT32" + between + std::string(28, '\1'))};
}

const Target kCsvTarget("csv", csv_seeds, read_sheet<kCsvFile>);
const Target kJsonLinesTarget("json_lines", json_lines_seeds, read_sheet<kJsonLinesFile>);
const Target kLineProtocolTarget("line_protocol", line_protocol_seeds, read_sheet<kLineProtocolFile>);
const Target kComtradeTarget("comtrade", comtrade_seeds, read_sheet<kComtradeFile>);

}  // namespace
}  // namespace gridfold::fuzz
